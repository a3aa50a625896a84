#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/report/report.hpp"
#include "report/page/markup.hpp"
#include "report/page/table.hpp"

namespace coxmed::report {

struct Figure {
    std::string name;  ///< The file name is figure-NAME.svg.
    std::string title;
    std::string caption;
    Markup svg;
};

/// Builds report.html by appending elements. All string arguments are plain text and are escaped.
class Page {
public:
    /// A figure or long table that would make the page exceed this size is replaced by a reference to its file.
    static constexpr std::size_t max_bytes = 2'500'000;

    Page(std::string title, Provenance provenance);

    void add_section(std::string_view title);
    void add_lead(std::string_view text);
    void add_paragraph(std::string_view text);
    void add_warning(std::string_view text);
    void add_table(std::string_view title, std::string_view caption, const Table& table);
    /// Does nothing if `figure` is empty. `suffix` distinguishes the file names of figures with the same name.
    void add_figure(std::optional<Figure> figure, std::string_view suffix = {});

    /// Adds a figure that is split into `parts` to fit printed pages. Later parts get the suffixes -2, -3 and so on.
    void add_figures(std::vector<Figure> parts);

    /// Lays out the tables added by `add_tables` in columns if the viewport is wide enough.
    void add_column_layout(const std::function<void()>& add_tables);

    [[nodiscard]] Report build_report() &&;

private:
    [[nodiscard]] bool has_capacity_for(const Markup& fragment) const;

    std::string title_;
    Provenance provenance_;
    Markup navigation_;
    Markup body_;
    Report figures_;
    std::size_t section_count_ = 0;
    std::size_t table_count_ = 0;
};

}  // namespace coxmed::report
