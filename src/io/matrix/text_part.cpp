#include <algorithm>
#include <cmath>
#include <exception>
#include <format>
#include <limits>
#include <mutex>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/matrix/part.hpp"
#include "io/matrix/text_layout.hpp"
#include "io/matrix/value_filter.hpp"

namespace coxmed::reading {
namespace {

constexpr std::size_t text_block_bytes = std::size_t{1} << 18;
constexpr std::size_t preview_bytes = std::size_t{32} << 20;
constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

/// A block of complete lines and its data rows.
struct TextBlock {
    struct Row {
        std::size_t line;
        std::string_view cells;
    };

    std::string text;
    std::vector<Row> rows;
    std::size_t first_row = 0;
    double relative_offset = 0;  ///< The block's offset as a fraction of the file size.
};

/// Splits a text matrix into rows, one block at a time.
class RowTokenizer {
public:
    RowTokenizer(const std::filesystem::path& path, const std::vector<std::string>& missing_tokens)
        : disk_file_(path), input_(path, LineLimit::matrix) {
        while (input_.append_lines(head_, std::max(text_block_bytes, head_.size() / 2)) && !can_infer_layout(head_)) {
        }
        layout = find_text_layout(path.string(), head_, missing_tokens);
        line_ = layout.first_line;
        head_.erase(0, layout.first_offset);
    }

    /// Reads the next `block` and appends its row names to `names`. Returns false at the end of the file.
    bool read_block(TextBlock& block, TextList* names) {
        block.relative_offset = head_.empty() ? get_relative_offset() : 0;
        block.first_row = row_count;
        block.rows.clear();
        block.text.clear();
        if (!head_.empty()) {
            block.text = std::exchange(head_, {});
        } else if (!input_.append_lines(block.text, text_block_bytes)) {
            check_end_of_file();
            return false;
        }
        text_bytes += block.text.size();
        for (std::string_view remaining = block.text; !remaining.empty(); ++line_) {
            std::string_view line = remaining.substr(0, remaining.find('\n') + 1);
            remaining.remove_prefix(line.size());
            if (layout.ends_at_section && next_section.empty() && line.starts_with('['))
                next_section = line.substr(0, line.find_first_of("]\n") + 1);
            if (!next_section.empty()) break;
            if (layout.is_skipped_line(line.substr(0, line.size() - 1))) {
                has_end_marker_ = has_end_marker_ || line.contains("!series_matrix_table_end");
                continue;
            }
            const std::string name = layout.consume_row_name(line);
            if (names != nullptr && layout.has_row_names) names->push_back(name);
            block.rows.push_back({line_, line});
        }
        row_count += block.rows.size();
        if (row_count > max_probes || std::min(row_count, layout.column_count) > max_samples)
            check_shape(layout.file, {row_count, layout.column_count});
        return true;
    }

    [[nodiscard]] std::size_t file_size() const { return disk_file_.size(); }
    [[nodiscard]] std::size_t file_offset() const { return input_.get_file_offset(); }
    [[nodiscard]] bool is_compressed() const { return input_.is_compressed(); }
    void check_size() const { disk_file_.check_size(); }

    /// Extrapolates from the length of the first rows. Call it before the first read_block.
    [[nodiscard]] std::size_t estimate_row_count() const {
        return file_size() * (is_compressed() ? 3 : 1) * std::ranges::count(head_, '\n') /
               std::max<std::size_t>(head_.size(), 1);
    }

    TextLayout layout;
    std::size_t row_count = 0;
    std::size_t text_bytes = 0;
    std::string next_section;  ///< The title of the section after the table, if any.

private:
    [[nodiscard]] double get_relative_offset() const {
        return static_cast<double>(std::min(file_offset(), file_size() - 1)) / static_cast<double>(file_size());
    }

    void check_end_of_file() const {
        check_size();
        if (layout.requires_end_marker && !has_end_marker_) {
            throw InputError(std::format(
                "{}: the file is truncated: it ends before !series_matrix_table_end. Download it again", layout.file));
        }
    }

    DiskFile disk_file_;
    TextInput input_;
    std::string head_;
    std::size_t line_ = 1;
    bool has_end_marker_ = false;
};

/// The index of the first probe at or after `fraction` of `count`.
std::size_t compute_probe_index(double fraction, std::size_t count) {
    return static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(count)));
}

/// The first row of a block and its relative file offset.
struct BlockIndexEntry {
    double relative_offset;
    std::size_t row;
};

/// A text matrix. A submatrix of its values is parsed once, into a row-major staging store.
class TextPart final : public MatrixPart {
public:
    TextPart(const std::filesystem::path& path, FileRange partition, const OpenContext& context)
        : staging_(context.staging), missing_tokens_(parse_missing_codes(context.options.missing).tokens) {
        file = path.string();
        RowTokenizer tokenizer{path, missing_tokens_};
        const TextLayout& layout = tokenizer.layout;
        format = layout.format_description() + (tokenizer.is_compressed() ? ", gzip" : "");
        if (const std::size_t ignored_count = layout.metadata_columns.size() - (layout.name_is_last ? 1 : 0);
            ignored_count > 0) {
            notices.push_back(
                std::format("{}: columns of text, coordinates, signals or p-values are ignored: {}, starting with {}.",
                            file, ignored_count, quote_text(layout.metadata_columns.front().name)));
        }
        columns_ = {0, layout.column_count};
        // The orientation depends on all names. With several ranks, a misprediction here costs a second pass.
        const SampleAxis specified_axis = context.options.sample_axis;
        if (specified_axis == SampleAxis::rows ||
            (specified_axis == SampleAxis::automatic && tokenizer.estimate_row_count() < layout.column_count)) {
            columns_.first = compute_probe_index(partition.start, layout.column_count);
            columns_.count = compute_probe_index(partition.end, layout.column_count) - columns_.first;
            partition = {0, columns_.count > 0 ? 1.0 : 0.0};
        }
        const TextList row_names = index_rows(tokenizer, partition, context);
        if (!tokenizer.next_section.empty()) {
            notices.push_back(
                std::format("{}: the sections from {} on are ignored.", file, quote_text(tokenizer.next_section)));
        }
        shape_ = {tokenizer.row_count, layout.column_count};
        axes = resolve_axes(collect_axis_metadata(layout, row_names, context.options), context.overlap);
        set_grid();
    }

    [[nodiscard]] std::size_t find_partition_start(double fraction) const override {
        if (axes.sample_axis == 0) return compute_probe_index(fraction, axes.probe_count);
        const auto entry = std::ranges::lower_bound(block_index_, fraction, {}, &BlockIndexEntry::relative_offset);
        return entry == block_index_.end() ? axes.probe_count : entry->row;
    }

    [[nodiscard]] bool is_loaded(ProbeRange probes) const override {
        const auto [rows, columns] = get_submatrix(probes);
        return probes.count == 0 || (contains_range(rows_, rows) && contains_range(columns_, columns));
    }

    void load(ProbeRange probes, std::span<const std::size_t> /*samples*/, Executor& executor,
              Progress& progress) override {
        RowTokenizer tokenizer{file, missing_tokens_};
        std::tie(rows_, columns_) = get_submatrix(probes);
        const auto make_modified_error = [&] {
            return InputError(
                std::format("{}: the file changed during the run. Do not modify it until the run ends", file));
        };
        if (tokenizer.layout.column_count != shape_[1]) throw make_modified_error();
        parse_rows(tokenizer, executor, [&](TextBlock& block) {
            if (tokenizer.row_count >= rows_.end()) return false;
            if (!tokenizer.read_block(block, nullptr)) throw make_modified_error();
            const std::size_t first = std::clamp(rows_.first, block.first_row, tokenizer.row_count);
            block.rows.resize(std::min(tokenizer.row_count, rows_.end()) - block.first_row);
            block.rows.erase(block.rows.begin(),
                             block.rows.begin() + static_cast<std::ptrdiff_t>(first - block.first_row));
            block.first_row = first;
            progress.advance(block.rows.size() * columns_.count);
            return true;
        });
        set_grid();
    }

    [[nodiscard]] std::size_t estimate_load_bytes(std::size_t thread_count) const override {
        return thread_count * (8 * text_block_bytes + 32 * shape_[1]);
    }
    [[nodiscard]] const ByteSource& bytes() const override { return *store_; }

private:
    [[nodiscard]] std::pair<ProbeRange, ProbeRange> get_submatrix(ProbeRange probes) const {
        const ProbeRange samples{0, axes.sample_count};
        return axes.sample_axis == 1 ? std::pair{probes, samples} : std::pair{samples, probes};
    }

    [[nodiscard]] std::size_t get_row_bytes() const { return columns_.count * sizeof(double); }

    /// Scans the entire file for its row names, and parses the blocks that start within `partition`.
    TextList index_rows(RowTokenizer& tokenizer, FileRange partition, const OpenContext& context) {
        TextList names;
        std::size_t reported_offset = 0;
        parse_rows(tokenizer, context.executor, [&](TextBlock& block) {
            is_partial = context.options.preview && tokenizer.text_bytes >= preview_bytes &&
                         tokenizer.file_offset() < tokenizer.file_size();
            if (is_partial || !tokenizer.read_block(block, &names)) return false;
            context.progress.advance(tokenizer.file_offset() - std::exchange(reported_offset, tokenizer.file_offset()));
            block_index_.push_back({block.relative_offset, block.first_row});
            if (block.relative_offset < partition.start || block.relative_offset >= partition.end) block.rows.clear();
            if (rows_.count == 0) rows_.first = block.first_row;
            rows_.count += block.rows.size();
            return true;
        });
        if (is_partial)
            format += std::format(", about {} rows in all",
                                  tokenizer.row_count * tokenizer.file_size() / tokenizer.file_offset());
        return names;
    }

    /// Threads read and inflate blocks under a mutex, and parse them in parallel. `read_next` leaves only the rows to
    /// store in the block. Of several errors, the first in file order is thrown.
    void parse_rows(const RowTokenizer& tokenizer, Executor& executor,
                    const std::function<bool(TextBlock&)>& read_next) {
        store_.emplace(staging_, unbounded);
        std::mutex read_mutex;
        std::size_t block_count = 0;
        std::size_t failed_block = unbounded;
        std::exception_ptr failure;
        executor.for_each(executor.thread_count(), [&](std::size_t /*worker*/, std::size_t /*thread*/) {
            TextBlock block;
            std::vector<double> values;
            std::size_t block_number = 0;
            try {
                while (true) {
                    std::unique_lock lock{read_mutex};
                    block_number = block_count++;
                    if (failure || !read_next(block)) return;
                    if (block.rows.empty()) continue;
                    const std::size_t offset = (block.first_row - rows_.first) * get_row_bytes();
                    lock.unlock();
                    parse_block(tokenizer.layout, block, offset, values);
                }
            } catch (...) {
                const std::scoped_lock lock{read_mutex};
                if (block_number < failed_block)
                    std::tie(failed_block, failure) = std::pair{block_number, std::current_exception()};
            }
        });
        tokenizer.check_size();
        if (failure) std::rethrow_exception(failure);
        store_->shrink_to(rows_.count * get_row_bytes());
    }

    void parse_block(const TextLayout& layout, const TextBlock& block, std::size_t offset,
                     std::vector<double>& values) {
        std::size_t stored_count = 0;
        for (const TextBlock::Row& row : block.rows) {
            values.resize(std::max(values.size(), stored_count + layout.column_count));
            double* const parsed = values.data() + stored_count;
            layout.parse_values(row.cells, row.line, {parsed, layout.column_count});
            if (columns_.first > 0) std::copy_n(parsed + columns_.first, columns_.count, parsed);
            stored_count += columns_.count;
        }
        store_->write(offset, std::as_bytes(std::span{values}.first(stored_count)));
    }

    [[nodiscard]] AxisMetadata collect_axis_metadata(const TextLayout& layout, const TextList& row_names,
                                                     const MatrixOptions& options) const {
        AxisMetadata metadata{.file = file,
                              .shape = shape_,
                              .has_unread_rows = is_partial,
                              .samples_in = options.sample_axis,
                              .default_sample_axis = 1};
        const auto add_candidate = [&](std::string location, const TextList& names, std::size_t axis,
                                       NamePriority priority) {
            if (names.empty()) return;
            const auto read = [&names](std::size_t max_count) { return names.first(max_count); };
            metadata.candidates.push_back({.location = std::move(location),
                                           .length = names.size(),
                                           .read = read,
                                           .axis = axis,
                                           .priority = priority});
        };
        std::string name_column =
            layout.name_is_last ? "the last column" : std::format("column {}", layout.leading_field_count);
        if (layout.coordinate_field != TextLayout::no_field) name_column = "the chromosome and position";
        add_candidate(std::move(name_column), row_names, 0, NamePriority::declared);
        add_candidate("the header", layout.column_names, 1, NamePriority::declared);
        add_candidate("!Sample_title", layout.sample_titles, 1, NamePriority::hinted);
        if (!options.probe_names.empty()) metadata.user_probe_names = read_name_source(options.probe_names, shape_);
        if (!options.sample_names.empty()) metadata.user_sample_names = read_name_source(options.sample_names, shape_);
        return metadata;
    }

    void set_grid() {
        const bool has_probes_in_rows = axes.sample_axis == 1;
        const std::size_t row_stride = std::max(get_row_bytes(), sizeof(double));
        grid = {.first_probe = has_probes_in_rows ? rows_.first : columns_.first,
                .tile_probe_count = axes.probe_count,
                .tile_sample_count = axes.sample_count,
                .probe_stride = has_probes_in_rows ? row_stride : sizeof(double),
                .sample_stride = has_probes_in_rows ? sizeof(double) : row_stride};
    }

    StagingArea& staging_;
    std::vector<std::string> missing_tokens_;
    Shape shape_{};
    std::vector<BlockIndexEntry> block_index_;
    std::optional<StagingStore> store_;
    ProbeRange rows_;  ///< The rows in store_.
    ProbeRange columns_;
};

}  // namespace

std::unique_ptr<MatrixPart> open_text(const std::filesystem::path& path, FileRange expected_partition,
                                      const OpenContext& context) {
    if (!context.options.dataset.empty()) {
        const DiskFile readable{path};
        throw InputError(std::format(
            "{}: --dataset applies only to HDF5 files, and this file is not HDF5. Remove the option", path.string()));
    }
    return std::make_unique<TextPart>(path, expected_partition, context);
}

}  // namespace coxmed::reading
