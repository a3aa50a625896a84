#include "coxmed/io/matrix_file.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <numeric>
#include <optional>
#include <ranges>
#include <stdexcept>

#include "coxmed/core/error.hpp"
#include "coxmed/io/delimited.hpp"
#include "coxmed/io/h5ad_obs.hpp"
#include "io/matrix/join.hpp"
#include "io/matrix/value_audit.hpp"

namespace coxmed::reading {
namespace {

double compute_fraction(std::size_t numerator, std::size_t denominator) {
    return static_cast<double>(numerator) / static_cast<double>(denominator);
}

std::vector<std::unique_ptr<MatrixPart>> open_parts(const OpenContext& context) {
    const auto& files = context.options.files;
    if (files.empty()) throw InputError("no matrix is specified. Specify one with --matrix");
    std::size_t text_bytes = 0;
    for (const auto& path : files) {
        const DiskFile file{path};
        if (!is_hdf5(path)) text_bytes += file.size();
    }
    if (text_bytes > 0) context.progress.begin_stage("parsing", text_bytes);
    // The partitioning of multiple files is known only after all are open.
    const std::size_t rank = context.executor.rank();
    const std::size_t rank_count = context.executor.rank_count();
    const FileRange partition = files.size() > 1 && rank_count > 1 ? FileRange{0, 0}
                                                                   : FileRange{compute_fraction(rank, rank_count),
                                                                               compute_fraction(rank + 1, rank_count)};
    std::vector<std::unique_ptr<MatrixPart>> parts;
    parts.reserve(files.size());
    for (const auto& path : files)
        parts.push_back(is_hdf5(path) ? open_hdf5(path, context) : open_text(path, partition, context));
    return parts;
}

/// The probes and samples of all files in one index space. A "row" is a probe's index before exclusion.
class JoinedMatrix final : public MatrixFile {
public:
    JoinedMatrix(const MatrixOptions& options, const SampleMatchCounter& overlap, Executor& executor,
                 Progress& progress)
        : options_(options),
          filter_(parse_missing_codes(options.missing).numbers),
          staging_{options.max_staging_bytes, options.scratch_directory},
          parts_(open_parts({options, overlap, staging_, executor, progress})),
          join_(join_parts(parts_, overlap)),
          sample_names_(join_.sample_names.to_strings()) {
        if (sample_names_.empty()) number_samples(options);
        name_unnamed_probes();
        duplicate_numbers_ = number_duplicates(join_.probe_names);
        if (!options.exclude_probes.empty()) exclude_listed_probes(options.exclude_probes);
        exclude_summary_row();
        set_selection(std::views::iota(std::size_t{0}, sample_names_.size()) | std::ranges::to<std::vector>());
    }

    [[nodiscard]] std::size_t probe_count() const override {
        return retained_rows_.empty() ? join_.probe_count : retained_rows_.size();
    }
    [[nodiscard]] std::size_t sample_count() const override { return selected_sample_count_; }
    [[nodiscard]] std::string name(std::size_t probe) const override { return get_row_name(get_row(probe)); }
    [[nodiscard]] std::string get_original_name(std::size_t probe) const override {
        return std::string{join_.probe_names[get_row(probe)]};
    }
    [[nodiscard]] const std::vector<std::string>& sample_names() const override { return sample_names_; }
    [[nodiscard]] bool has_sample_names() const override { return !join_.sample_names.empty(); }
    [[nodiscard]] std::size_t count_excluded_probes() const override { return join_.probe_count - probe_count(); }

    [[nodiscard]] TruncatedAxis get_truncated_axis() const override {
        const auto truncated_part = std::ranges::find_if(parts_, &MatrixPart::is_partial);
        if (truncated_part == parts_.end()) return TruncatedAxis::none;
        return (*truncated_part)->axes.sample_axis == 0 ? TruncatedAxis::samples : TruncatedAxis::probes;
    }

    void select_samples(std::vector<std::size_t> indexes) override {
        partition_.reset();
        set_selection(indexes);
        for (std::size_t part = 0; part < parts_.size(); ++part)
            parts_[part]->select_samples(selections_[part].samples);
    }

    [[nodiscard]] ValueAudit audit_values(Executor& executor, Progress& progress) override {
        const ProbeRange partition = load_partition(executor, progress);
        filter_ = {};
        AuditResult result = audit_probes(*this, partition, std::bind_front(&JoinedMatrix::count_stored_probes, this),
                                          options_, executor, progress);
        filter_ = std::move(result.filter);
        return std::move(result.audit);
    }

    [[nodiscard]] std::size_t block_size() const override { return block_size_; }

    [[nodiscard]] std::size_t estimate_read_bytes(std::size_t thread_count) const override {
        std::size_t load_bytes = 0;
        for (const auto& part : parts_) load_bytes = std::max(load_bytes, part->estimate_load_bytes(thread_count));
        const std::size_t block_bytes =
            thread_count * block_size() * compute_stride(selected_sample_count_) * sizeof(double);
        return join_.probe_names.count_bytes() + 4 * join_.sample_names.count_bytes() +
               std::max(load_bytes, block_bytes);
    }

    [[nodiscard]] std::size_t compute_staged_bytes() const override {
        std::size_t bytes = 0;
        for (const auto& part : parts_)
            bytes +=
                part->is_read_in_place ? 0 : part->axes.probe_count * part->axes.sample_count * part->grid.cell.size;
        return bytes;
    }

    [[nodiscard]] std::vector<std::string> describe_layout() const override {
        std::vector<std::string> lines;
        lines.reserve(parts_.size());
        for (const auto& part : parts_)
            lines.push_back(std::format("{}: {}; {}", part->file, part->format, part->axes.description));
        if (!join_.description.empty()) lines.push_back(join_.description);
        if (!exclusion_description_.empty()) lines.push_back(exclusion_description_);
        return lines;
    }

    [[nodiscard]] std::vector<std::string> get_notices() const override {
        std::vector messages = notices_;
        for (const auto& part : parts_) messages.append_range(part->notices);
        if (const auto duplicate_count = std::ranges::count_if(duplicate_numbers_, std::identity{});
            duplicate_count > 0) {
            messages.push_back(std::format("{} probes have a duplicate name, and are renamed name.1, name.2 and so on.",
                                           duplicate_count));
        }
        if (get_truncated_axis() != TruncatedAxis::none) return messages;
        if (join_.suffix_match_count > 0) {
            messages.push_back(
                std::format("{} probes with an EPIC v2 suffix are joined to the unsuffixed names of other files.",
                            join_.suffix_match_count));
        }
        if (join_.incomplete_probe_count > 0) {
            messages.push_back(std::format("{} probes are not in every file, and are treated as missing there.",
                                           join_.incomplete_probe_count));
        }
        if (!exclusion_description_.empty() && count_excluded_probes() == 0) {
            messages.push_back(
                std::format("--exclude-probes lists none of the matrix's probes, which have names such as {}.",
                            quote_text(name(0))));
        }
        return messages;
    }

    ProbeRange load_partition(Executor& executor, Progress& progress) override {
        if (partition_) return *partition_;
        std::vector<std::size_t> starts;
        for (std::size_t rank = 0; rank < executor.rank_count() && executor.is_root(); ++rank)
            starts.push_back(compute_partition_start(rank, executor.rank_count()));
        starts = broadcast_values(executor, std::move(starts));
        starts.push_back(probe_count());
        const ProbeRange partition{starts[executor.rank()], starts[executor.rank() + 1] - starts[executor.rank()]};
        load(partition, executor, progress);
        return partition_.emplace(partition);
    }

    void load_all_probes(Executor& executor, Progress& progress) override {
        load({0, probe_count()}, executor, progress);
    }

    [[nodiscard]] Matrix read_preview(Executor& executor) override {
        constexpr std::size_t max_cell_count = 20'000'000;
        std::size_t cell_count = 0;
        for (const auto& part : parts_) cell_count += part->get_min_load_cell_count();
        const bool is_reordered = std::ranges::any_of(
            join_.probe_mappings, [](const IndexMapping& mapping) { return !mapping.order.empty(); });
        const std::size_t count =
            std::min({probe_count(), std::size_t{200}, max_cell_count / 10 / selected_sample_count_,
                      parts_.front()->grid.tile_probe_count});
        Matrix values(cell_count > max_cell_count || is_reordered ? 0 : count, selected_sample_count_);
        Progress null_progress;
        load({0, values.rows()}, executor, null_progress);
        read(std::views::iota(std::size_t{0}, values.rows()) | std::ranges::to<std::vector>(), values);
        return values;
    }

    void read(std::span<const std::size_t> probes, Rows<double> out) const override {
        read_unfiltered(probes, out);
        filter_.apply(*this, probes, out);
    }

private:
    void read_unfiltered(std::span<const std::size_t> probes, Rows<double> out) const {
        if (probes.empty()) return;
        if (!loaded_probes_.contains(probes.front()) || !loaded_probes_.contains(probes.back()))
            throw std::logic_error("probes were read before they were loaded");
        std::vector<std::size_t> rows(probes.size());
        std::ranges::transform(probes, rows.begin(), [&](std::size_t probe) { return get_row(probe); });
        // Threads traverse the partition in blocks, so read ahead to the end of this block.
        const std::size_t block_end =
            probes.front() + block_size_ - (probes.front() - loaded_probes_.first) % block_size_;
        const std::size_t read_ahead_last = get_row(std::min(block_end, loaded_probes_.end()) - 1);
        if (join_.is_by_samples) {
            for (std::size_t part = 0; part < parts_.size(); ++part) read_batch(part, rows, read_ahead_last, out);
            return;
        }
        for (std::size_t start = 0; start < rows.size();) {
            const std::size_t part = find_part(rows[start]);
            const IndexMapping& mapping = join_.probe_mappings[part];
            std::size_t end = start;
            while (end < rows.size() && rows[end] < mapping.first + mapping.count) rows[end++] -= mapping.first;
            selections_[part].reader->read(std::span{rows}.subspan(start, end - start), out.slice(start, end - start),
                                           std::max(read_ahead_last + 1, mapping.first) - mapping.first);
            start = end;
        }
    }

    /// For each selected sample, the number of `probes` that its files store.
    [[nodiscard]] std::vector<std::size_t> count_stored_probes(std::span<const std::size_t> probes) const {
        std::vector counts(selected_sample_count_, probes.size());
        for (std::size_t part = 0; join_.is_by_samples && part < parts_.size(); ++part) {
            const auto is_stored = [&](std::size_t probe) {
                return join_.probe_mappings[part].at(get_row(probe)) != IndexMapping::absent;
            };
            const auto count = static_cast<std::size_t>(std::ranges::count_if(probes, is_stored));
            for (const std::size_t column : selections_[part].columns) counts[column] = count;
        }
        return counts;
    }

    /// The selected samples of one file.
    struct Selection {
        std::vector<std::size_t> samples;  ///< Indexes in the file.
        std::vector<std::size_t> columns;  ///< Indexes in the output.
        std::optional<TileReader> reader;
    };

    [[nodiscard]] std::size_t get_row(std::size_t probe) const {
        return retained_rows_.empty() ? probe : retained_rows_[probe];
    }

    [[nodiscard]] std::string get_row_name(std::size_t row) const {
        const std::string_view name = join_.probe_names[row];
        return duplicate_numbers_.empty() || duplicate_numbers_[row] == 0
                   ? std::string{name}
                   : std::format("{}.{}", name, duplicate_numbers_[row]);
    }

    [[nodiscard]] Batch get_batch(std::size_t part) const {
        return join_.is_by_samples ? Batch{part, parts_.size()} : Batch{};
    }

    /// The index of the file that contains `row`, for files joined by probes.
    [[nodiscard]] std::size_t find_part(std::size_t row) const {
        return std::ranges::upper_bound(join_.probe_mappings, row, {}, &IndexMapping::first) -
               join_.probe_mappings.begin() - 1;
    }

    void number_samples(const MatrixOptions& options) {
        if (!options.match_by_position) {
            throw InputError(
                std::format("{}: the matrix has no sample names. Specify them with --sample-names, as a dataset or a "
                            "text file with one name per line; or, if the phenotype table's rows are in the matrix's "
                            "order, add --match-by-position",
                            parts_.front()->file));
        }
        for (std::size_t i = 0; i < parts_.front()->axes.sample_count; ++i)
            sample_names_.push_back(std::to_string(i + 1));
    }

    void name_unnamed_probes() {
        const TextList& names = join_.probe_names;
        const auto is_unnamed = [&](std::size_t row) { return names.empty() || names[row].empty(); };
        const auto unnamed_count =
            std::ranges::count_if(std::views::iota(std::size_t{0}, join_.probe_count), is_unnamed);
        if (unnamed_count == 0) return;
        notices_.push_back(std::format(
            "No name was found for {} of the {} probes. They are numbered by position, as probe1, probe2 and "
            "so on; --probe-names takes a dataset or a text file of names.",
            unnamed_count, join_.probe_count));
        TextList completed_names;
        for (std::size_t row = 0; row < join_.probe_count; ++row) {
            completed_names.push_back(is_unnamed(row) ? std::string_view{std::format("probe{}", row + 1)} : names[row]);
        }
        join_.probe_names = std::move(completed_names);
    }

    void exclude_listed_probes(const std::filesystem::path& list) {
        const TextList names{read_name_list(list)};
        const NameIndex index{names};
        TextList base_names;
        for (std::size_t i = 0; i < names.size(); ++i) base_names.push_back(strip_design_suffix(names[i]));
        const NameIndex base_index{base_names};
        for (std::size_t row = 0; row < join_.probe_count; ++row) {
            // An unsuffixed name on either side matches every suffix; two suffixes must be equal.
            const std::string_view name = join_.probe_names[row];
            if (!index.find(get_row_name(row)) && !index.find(name) && !index.find(strip_design_suffix(name)) &&
                !base_index.find(name))
                retained_rows_.push_back(static_cast<std::uint32_t>(row));
        }
        if (retained_rows_.empty())
            throw InputError(
                std::format("{}: --exclude-probes lists every probe of the matrix. Shorten the list", list.string()));
        exclusion_description_ = std::format("{} probes are left out by the {} names in {}", count_excluded_probes(),
                                             names.size(), list.string());
    }

    /// Excludes a spreadsheet's trailing summary row.
    void exclude_summary_row() {
        static constexpr std::array titles{"total", "totals", "grand total", "sum", "mean", "average"};
        const std::size_t last = probe_count() - 1;
        if (last == 0 || !std::ranges::contains(titles, to_lower_case(name(last)))) return;
        notices_.push_back(std::format("The matrix's last probe is named {}, and is excluded as a summary row.",
                                       quote_text(name(last))));
        if (retained_rows_.empty())
            retained_rows_.assign_range(std::views::iota(0U, static_cast<std::uint32_t>(join_.probe_count)));
        retained_rows_.pop_back();
    }

    void set_selection(std::span<const std::size_t> indexes) {
        selected_sample_count_ = indexes.size();
        loaded_probes_ = {};
        selections_ = std::vector<Selection>(parts_.size());
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            for (std::size_t column = 0; column < indexes.size(); ++column) {
                if (indexes[column] >= sample_names_.size())
                    throw std::logic_error("a selected sample index is out of range");
                const std::size_t sample = join_.sample_mappings[part].at(indexes[column]);
                if (sample == IndexMapping::absent) continue;
                selections_[part].samples.push_back(sample);
                selections_[part].columns.push_back(column);
            }
        }
        block_size_ = compute_block_size();
    }

    /// The largest window of any file, reduced if that gives too few blocks for load balancing.
    [[nodiscard]] std::size_t compute_block_size() const {
        const std::size_t min_block_size = ProbeSource::block_size();
        std::size_t window = 0;
        for (const auto& part : parts_)
            window = std::max(window, compute_window_probe_count(part->grid, part->axes.sample_count, get_batch(0)));
        return std::max<std::size_t>(std::min(window, probe_count() / 16) / min_block_size, 1) * min_block_size;
    }

    /// The first probe of the partition of `rank`: an even split, aligned to a split point of its file.
    [[nodiscard]] std::size_t compute_partition_start(std::size_t rank, std::size_t rank_count) const {
        const double fraction = compute_fraction(rank, rank_count);
        const std::size_t part = join_.is_by_samples ? 0 : find_part(join_.probe_count * rank / rank_count);
        const IndexMapping& mapping = join_.probe_mappings[part];
        const double part_fraction =
            (fraction * static_cast<double>(join_.probe_count) - static_cast<double>(mapping.first)) /
            static_cast<double>(mapping.count);
        const std::size_t row =
            mapping.first + parts_[part]->find_partition_start(parts_.size() == 1 || join_.is_by_samples
                                                                   ? fraction
                                                                   : std::clamp(part_fraction, 0.0, 1.0));
        return retained_rows_.empty() ? row : std::ranges::lower_bound(retained_rows_, row) - retained_rows_.begin();
    }

    /// The smallest probe range of file `part` that contains all of its `probes`.
    [[nodiscard]] ProbeRange map_range_to_part(std::size_t part, ProbeRange probes) const {
        if (probes.count == 0 || selections_[part].samples.empty()) return {};
        const IndexMapping& mapping = join_.probe_mappings[part];
        std::size_t first = IndexMapping::absent;
        std::size_t end = 0;
        for (std::size_t row = std::max(get_row(probes.first), mapping.first);
             row <= get_row(probes.end() - 1) && row < mapping.first + mapping.count; ++row) {
            if (const std::size_t file_index = mapping.at(row); file_index != IndexMapping::absent) {
                first = std::min(first, file_index);
                end = std::max(end, file_index + 1);
            }
        }
        return end == 0 ? ProbeRange{} : ProbeRange{first, end - first};
    }

    void load(ProbeRange probes, Executor& executor, Progress& progress) {
        if (contains_range(loaded_probes_, probes)) return;
        std::vector<ProbeRange> requested(parts_.size());
        std::size_t step_count = 0;
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            if (const ProbeRange range = map_range_to_part(part, probes); !parts_[part]->is_loaded(range))
                requested[part] = range;
            step_count += requested[part].count * parts_[part]->axes.sample_count;
        }
        if (step_count > 0) progress.begin_stage("decoding", step_count);
        loaded_probes_ = {};
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            Selection& selection = selections_[part];
            if (requested[part].count > 0) parts_[part]->load(requested[part], selection.samples, executor, progress);
            selection.reader.emplace(parts_[part]->grid, parts_[part]->bytes(), selection.samples, get_batch(part));
        }
        loaded_probes_ = probes;
    }

    /// Fills the columns of file `part` in `out`, for files joined by samples.
    void read_batch(std::size_t part, std::span<const std::size_t> rows, std::size_t read_ahead_last,
                    Rows<double> out) const {
        const Selection& selection = selections_[part];
        if (selection.samples.empty()) return;
        const auto get_file_index = [&](std::size_t i) { return join_.probe_mappings[part].at(rows[i]); };
        std::vector<std::size_t> order(rows.size());
        std::ranges::iota(order, 0);
        std::ranges::sort(order, {}, get_file_index);
        // Distinct, since EPIC v2 replicates map to one row of an unsuffixed file.
        std::vector<std::size_t> file_indexes;
        std::vector<std::size_t> batch_rows;
        for (const std::size_t i : order) {
            if (get_file_index(i) == IndexMapping::absent) break;
            if (file_indexes.empty() || file_indexes.back() != get_file_index(i))
                file_indexes.push_back(get_file_index(i));
            batch_rows.push_back(file_indexes.size() - 1);
        }
        thread_local Matrix batch;
        batch.reshape(file_indexes.size(), selection.samples.size());
        const std::size_t last = join_.probe_mappings[part].at(read_ahead_last);
        selection.reader->read(file_indexes, batch, last == IndexMapping::absent ? 0 : last + 1);
        for (std::size_t k = 0; k < order.size(); ++k) {
            const std::span target = out.row(order[k]);
            for (std::size_t j = 0; j < selection.columns.size(); ++j)
                target[selection.columns[j]] = k < batch_rows.size() ? batch[batch_rows[k], j] : no_value;
        }
    }

    MatrixOptions options_;
    ValueFilter filter_;
    StagingArea staging_;
    std::vector<std::unique_ptr<MatrixPart>> parts_;
    MatrixJoin join_;
    std::vector<std::string> sample_names_;
    std::vector<std::uint32_t> duplicate_numbers_;  ///< By row. Empty without duplicate names.
    std::vector<std::uint32_t> retained_rows_;      ///< Each probe's row. Empty if none is excluded.
    std::string exclusion_description_;
    std::vector<std::string> notices_;
    std::size_t selected_sample_count_ = 0;
    std::size_t block_size_ = 1;
    std::vector<Selection> selections_;  ///< By file.
    std::optional<ProbeRange> partition_;
    ProbeRange loaded_probes_;
};

}  // namespace
}  // namespace coxmed::reading

namespace coxmed {

std::unique_ptr<MatrixFile> open_matrix(const MatrixOptions& options, const SampleMatchCounter& overlap,
                                        Executor& executor, Progress& progress) {
    return std::make_unique<reading::JoinedMatrix>(options, overlap, executor, progress);
}

std::unique_ptr<MatrixFile> open_matrix(const MatrixOptions& options, const SampleMatchCounter& overlap,
                                        Executor& executor) {
    Progress null_progress;
    return open_matrix(options, overlap, executor, null_progress);
}

}  // namespace coxmed
