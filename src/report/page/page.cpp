#include "report/page/page.hpp"

#include "report/page/assets.hpp"

namespace coxmed::report {

Page::Page(std::string title, Provenance provenance) : title_(std::move(title)), provenance_(std::move(provenance)) {}

void Page::add_section(std::string_view title) {
    ++section_count_;
    navigation_ += format_markup(R"(<a href="#section-{}">{}</a>)", section_count_, title);
    body_ += format_markup("<h2 id=\"section-{}\">{}</h2>\n", section_count_, title);
}

void Page::add_lead(std::string_view text) { body_ += format_markup("<p class=\"lead\">{}</p>\n", text); }

void Page::add_paragraph(std::string_view text) { body_ += format_markup("<p>{}</p>\n", text); }

void Page::add_warning(std::string_view text) { body_ += format_markup("<p class=\"caution\">{}</p>\n", text); }

bool Page::has_capacity_for(const Markup& fragment) const {
    constexpr std::size_t max_exempt_bytes = 4000;  // exempts the short sample tables at the end
    return fragment.source().size() <= max_exempt_bytes ||
           body_.source().size() + fragment.source().size() <= max_bytes;
}

void Page::add_table(std::string_view title, std::string_view caption, const Table& table) {
    Markup html = table.render_html();
    if (!has_capacity_for(html))
        html = format_markup("<p>To keep this page small, the table is only in the result files.</p>");
    body_ += format_markup("<figure><figcaption><b>Table {}. {}.</b> {}</figcaption>\n{}</figure>\n", ++table_count_,
                           title, caption, html);
}

void Page::add_figure(std::optional<Figure> figure, std::string_view suffix) {
    if (!figure) return;
    const std::string file_name = std::format("figure-{}{}.svg", figure->name, suffix);
    figures_.push_back(
        {file_name, format_markup("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", figure->svg).source()});
    if (!has_capacity_for(figure->svg))
        figure->svg = format_markup("<p>To keep this page small, the figure is only linked.</p>");
    body_ += format_markup(
        "<figure>{0}\n<figcaption><b>Figure {1}. {2}.</b> {3} <a href=\"{4}\">{4}</a></figcaption></figure>\n",
        figure->svg, figures_.size(), figure->title, figure->caption, file_name);
}

void Page::add_figures(std::vector<Figure> parts) {
    for (std::size_t i = 0; i < parts.size(); ++i)
        add_figure(std::move(parts[i]), i > 0 ? std::format("-{}", i + 1) : "");
}

void Page::add_column_layout(const std::function<void()>& add_tables) {
    body_ += format_markup(R"(<div class="columns">)");
    add_tables();
    body_ += format_markup("</div>\n");
}

Report Page::build_report() && {
    if (!provenance_.command.empty()) body_ += format_markup("<pre>{}</pre>\n", provenance_.command);
    // The Content-Security-Policy blocks all network requests.
    const Markup html = format_markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="coxmed {0}">
<link rel="icon" href="data:,">
<title>{1}</title>
<style>{2}</style>
</head>
<body>
<header><h1>{1}</h1><nav>{3}</nav></header>
<main>
{4}</main>
<script>{5}</script>
</body>
</html>
)",
                                      provenance_.version, title_, Markup::from_trusted(std::string{style_sheet}),
                                      navigation_, body_, Markup::from_trusted(std::string{sorting_script}));
    figures_.insert(figures_.begin(), {"report.html", html.source()});
    return std::move(figures_);
}

}  // namespace coxmed::report
