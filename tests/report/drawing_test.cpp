#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <sstream>

#include "coxmed/core/matrix.hpp"
#include "report/page/page.hpp"
#include "report/page/text_format.hpp"
#include "report/plot/scatter_raster.hpp"

namespace coxmed::report {
namespace {

TEST(Markup, EscapesTextButNotMarkup) {
    const std::string name = R"(<script>"a" & 'b'</script>)";
    EXPECT_EQ(format_markup("<b>{}</b>{}{}", name, format_markup("<br>"), 3).source(),
              "<b>&lt;script&gt;&quot;a&quot; &amp; &#39;b&#39;&lt;/script&gt;</b><br>3");
}

TEST(Markup, ReplacesOnlyInvalidXmlCharacters) {
    EXPECT_EQ(escape_markup("Größe 年齢 🧬"), "Größe 年齢 🧬");
    EXPECT_EQ(escape_markup("a\x01z\tb"), "a\uFFFDz b");
    EXPECT_EQ(escape_markup("Gr\xF6\xDF<"), "Gr\uFFFD\uFFFD&lt;");
    EXPECT_EQ(escape_markup("\xE2\x82"), "\uFFFD\uFFFD");
    EXPECT_EQ(escape_markup("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Markup, EscapesAllDelimitersInRandomBytes) {
    std::mt19937 random{1};
    for (int i = 0; i < 2000; ++i) {
        std::string bytes(random() % 12, ' ');
        for (char& byte : bytes)
            byte = random() % 2 == 0 ? static_cast<char>(random()) : "<>\"'\xC3\xE2\xF0"[random() % 7];
        EXPECT_EQ(escape_markup(bytes).find_first_of(std::string_view{"<>\"'\0", 5}), std::string::npos);
    }
}

TEST(TextFormat, RoundsToSignificantDigits) {
    EXPECT_EQ(format_rounded(1.2), "1.20");
    EXPECT_EQ(format_rounded(-0.012345), "-0.0123");
    EXPECT_EQ(format_rounded(0.99996), "1.00");
    EXPECT_EQ(format_rounded(1234.6), "1235");
    EXPECT_EQ(format_rounded(4.561e-7), "4.56e-7");
    EXPECT_EQ(format_rounded(2e8), "2.00e8");
    EXPECT_EQ(format_rounded(no_value), "NA");
    EXPECT_EQ(format_shortest(0.1 + 0.2), "0.3");
    EXPECT_EQ(format_shortest(-0.0), "0");
}

TEST(TextFormat, FormatsExtremePValuesAsNonzero) {
    EXPECT_EQ(format_p_value(2.44e-300), "2.4e-300");
    EXPECT_EQ(format_p_clause(0.0312), "p = 0.031");
    EXPECT_EQ(format_p_clause(0), "p < 1e-300");
}

TEST(TextFormat, FormatsCountsAndLists) {
    EXPECT_EQ(format_count(1, "probe"), "1 probe");
    EXPECT_EQ(format_count(1'005'307, "probe"), "1,005,307 probes");
    const std::vector<std::string> items{"a", "b", "c"};
    EXPECT_EQ(format_list(items), "a, b and c");
    EXPECT_EQ(format_list(items, 2), "a, b and 1 more");
}

void expect_valid_ticks(const Axis& axis) {
    ASSERT_GE(axis.ticks.size(), 2U) << axis.low << " to " << axis.high;
    EXPECT_LE(axis.ticks.size(), 10U) << axis.low << " to " << axis.high;
    for (std::size_t i = 1; i < axis.ticks.size(); ++i) {
        EXPECT_LT(axis.compute_fraction(axis.ticks[i - 1].value), axis.compute_fraction(axis.ticks[i].value));
        EXPECT_NE(axis.ticks[i - 1].label, axis.ticks[i].label);
    }
}

TEST(Axis, HasTwoToTenDistinctTicksOnAnyRange) {
    std::mt19937 random{1};
    std::uniform_real_distribution<double> uniform{-1, 1};
    for (int i = 0; i < 500; ++i) {
        const double low = uniform(random) * std::pow(10.0, 12 * uniform(random));
        expect_valid_ticks(make_linear_axis("", {low, low + std::pow(10.0, 12 * uniform(random))}));
        const double log_low = 10 * uniform(random);
        expect_valid_ticks(make_logarithmic_axis("", {log_low, log_low + std::pow(10.0, 3.5 * uniform(random))}));
        expect_valid_ticks(make_significance_axis("", 150 + 150 * uniform(random)));
    }
    expect_valid_ticks(make_linear_axis("", {}));
    expect_valid_ticks(make_linear_axis("", {0, 0}));
    expect_valid_ticks(make_logarithmic_axis("", {0, 0}));
}

TEST(Axis, LogarithmicTickValuesEqualLogOfLabels) {
    for (const double max_abs_log : {0.1, 1.0, 2.0, 30.0}) {
        for (const Tick& tick : make_logarithmic_axis("", {-max_abs_log, max_abs_log}).ticks) {
            EXPECT_NEAR(std::log(std::stod(tick.label)), tick.value, 1e-9);
        }
    }
}

TEST(Axis, SignificanceScaleResolvesModerateAndExtremePValues) {
    const Axis axis = make_significance_axis("", 300);
    EXPECT_GT(axis.compute_fraction(8), 0.3);
    EXPECT_LT(axis.compute_fraction(299), axis.compute_fraction(300));
}

TEST(Canvas, ElidesLongTextAtCodePointBoundaries) {
    std::string name = "start";
    for (int i = 0; i < 50; ++i) name += "é";
    Canvas canvas{20};
    canvas.draw_text({}, name + "end", {.max_width = 100});
    const std::string svg = canvas.build_figure("", "", "").svg.source();
    EXPECT_TRUE(svg.contains("<title>" + name + "end</title>"));
    EXPECT_TRUE(svg.contains(">startéé…ééend</text>")) << svg;
}

TEST(ScatterRaster, CoversAllPointsWithoutSpuriousStrokes) {
    Canvas canvas{300};
    const Panel panel{canvas, {0, 0, 400, 300}, "", make_linear_axis("", {-5, 5}), make_linear_axis("", {-5, 5})};
    const auto [left, top, width, height] = panel.area();
    ScatterRaster scatter{panel};
    std::mt19937 random{1};
    std::normal_distribution<double> normal;
    std::vector<Point> values{{-5, -5}, {5, 5}, {5, -5}, {-5, 4.98}};
    for (int i = 0; i < 1500; ++i) values.push_back({normal(random), normal(random)});
    std::vector<Point> positions;
    for (const Point& value : values) {
        scatter.add_point(value);
        positions.push_back({panel.to_pixel(value).x - left, panel.to_pixel(value).y - top});
    }
    scatter.add_point({no_value, 0});
    Canvas scatter_canvas{300};
    scatter.draw_points(scatter_canvas, colour::black);

    const std::string svg = scatter_canvas.build_figure("", "", "").svg.source();
    std::istringstream path{svg.substr(svg.find(" d=\"") + 4)};
    std::vector<bool> covered(positions.size());
    double x = 0;
    double y = 0;
    double length = 0;
    for (char command = 0; path >> command && command == 'M' && path >> x >> y >> command >> length;) {
        double stroke_point_count = 0;
        for (std::size_t i = 0; i < positions.size(); ++i) {
            if (std::abs(positions[i].y - y) > 0.5 || positions[i].x < x - 0.5 || positions[i].x > x + length + 0.5)
                continue;
            covered[i] = true;
            ++stroke_point_count;
        }
        EXPECT_GE(stroke_point_count, 1 + std::floor(length) / 3);
    }
    EXPECT_EQ(std::ranges::count(covered, false), 0);
}

TEST(Table, OmitsBlankColumnsAndReportsRowTruncation) {
    Table table{Table::max_row_count + 1, "rows.tsv"};
    table.add_column("Shown", "", [](std::size_t row) { return make_count_cell(row); });
    table.add_column("Blank", "", [](std::size_t) { return make_number_cell(no_value); });
    const std::string html = table.render_html().source();
    EXPECT_TRUE(html.contains("Shown"));
    EXPECT_FALSE(html.contains("Blank"));
    EXPECT_TRUE(html.contains("first 300 of 301 rows. rows.tsv has them all"));
}

TEST(Page, LinksFiguresThatExceedMaxBytes) {
    Page page{"", {}};
    const Markup large = Markup::from_trusted(std::string(Page::max_bytes * 2 / 3, 'x'));
    page.add_figure(Figure{.name = "first", .svg = large});
    page.add_figure(Figure{.name = "second", .svg = large});
    const Report files = std::move(page).build_report();
    ASSERT_EQ(files.size(), 3U);
    EXPECT_LT(files[0].contents.size(), Page::max_bytes);
    EXPECT_TRUE(files[0].contents.contains(R"(href="figure-second.svg")"));
    EXPECT_TRUE(files[2].contents.contains(large.source()));
}

}  // namespace
}  // namespace coxmed::report
