#include "mediation/probe_service.hpp"

#include <algorithm>
#include <cmath>

#include "coxmed/stats/products.hpp"

namespace coxmed {
namespace {

enum class Request : std::uint8_t { fetch, correlate, shutdown };

struct Match {
    double negated_r_squared;
    std::size_t probe;

    auto operator<=>(const Match&) const = default;
};

void keep_strongest(std::vector<Match>& matches, std::size_t max_count) {
    std::ranges::sort(matches);
    matches.resize(std::min(matches.size(), max_count));
}

/// The strongest matches in this rank's partition, by target. The targets have unit norm, and are residualised if
/// query.partial is set.
std::vector<std::vector<Match>> find_local_matches(const ScannedStudy& study, MatrixView targets,
                                                   const CorrelationQuery& query) {
    Matrix directions(targets);
    if (query.partial) directions.append(study.models.adjustment_basis.rows());
    std::vector thread_matches(study.executor->thread_count(), std::vector<std::vector<Match>>(targets.rows()));
    for_each_block(
        *study.source, study.partition, *study.executor, [&](auto probes, Rows<double> values, std::size_t thread) {
            for (std::size_t i = 0; i < values.rows(); ++i) standardise_probe(values.row(i), study.options.cleaning);
            const Matrix products = dot_rows(values, directions);
            for (std::size_t i = 0; i < values.rows(); ++i) {
                if (study.local_is_ok[probes[i] - study.partition.first] == 0) continue;
                const double residual_sum_squares = static_cast<double>(values.columns() - 1) -
                                                    compute_sum_of_squares(products.row(i).subspan(targets.rows()));
                for (std::size_t target = 0; target < targets.rows(); ++target) {
                    const double r_squared = products[i, target] * products[i, target] / residual_sum_squares;
                    if (!(r_squared >= query.min_r_squared)) continue;
                    std::vector<Match>& matches = thread_matches[thread][target];
                    matches.push_back({-r_squared, probes[i]});
                    if (matches.size() > 4 * query.max_count) keep_strongest(matches, query.max_count);
                }
            }
            study.progress->advance(probes.size());
        });
    for (std::size_t target = 0; target < targets.rows(); ++target) {
        for (std::size_t thread = 1; thread < thread_matches.size(); ++thread)
            thread_matches[0][target].append_range(thread_matches[thread][target]);
        keep_strongest(thread_matches[0][target], query.max_count);
    }
    return std::move(thread_matches[0]);
}

/// Collective.
std::vector<std::vector<std::size_t>> run_correlation_query(const ScannedStudy& study, ByteReader request) {
    const auto query = request.read_value<CorrelationQuery>();
    Matrix targets(0, study.source->sample_count());
    while (!request.is_at_end()) targets.append(request.read_vector<double>());

    study.progress->begin_stage("correlations", study.partition.count);
    std::vector<std::vector<std::size_t>> probes;
    for (std::vector<Match>& local_matches : find_local_matches(study, targets, query)) {
        std::vector matches = gather_values(*study.executor, std::move(local_matches));
        keep_strongest(matches, query.max_count);
        probes.emplace_back();
        for (const Match& match : matches) probes.back().push_back(match.probe);
    }
    study.progress->begin_stage("selection");
    return probes;
}

Bytes make_request(Request kind) {
    Bytes request;
    serialize_value(request, kind);
    return request;
}

}  // namespace

bool ProbeSet::contains(std::size_t probe) const { return std::ranges::contains(probes, probe); }

void ProbeSet::add(const ProbeSet& other, std::size_t row) {
    probes.push_back(other.probes[row]);
    sd.push_back(other.sd[row]);
    values.append(other.values.row(row));
}

ProbeSet ProbeSet::copy_without(std::size_t row) const {
    ProbeSet remaining(values.columns());
    for (std::size_t i = 0; i < size(); ++i) {
        if (i != row) remaining.add(*this, i);
    }
    return remaining;
}

ProbeSet ProbeSet::select_subset(std::span<const std::size_t> requested) const {
    ProbeSet subset(values.columns());
    for (const std::size_t probe : requested) {
        const auto match = std::ranges::find(probes, probe);
        if (match != probes.end()) subset.add(*this, match - probes.begin());
    }
    return subset;
}

void ProbeService::serve_requests() const {
    for (;;) {
        const Bytes request = study_.executor->broadcast({});
        ByteReader reader{request};
        switch (reader.read_value<Request>()) {
            case Request::fetch:
                std::ignore = fetch_probes(*study_.source, study_.partition, {}, *study_.executor);
                break;
            case Request::correlate:
                run_correlation_query(study_, reader);
                break;
            case Request::shutdown:
                return;
        }
    }
}

void ProbeService::shutdown() const { std::ignore = study_.executor->broadcast(make_request(Request::shutdown)); }

ProbeSet ProbeService::fetch(std::vector<std::size_t> probes) const {
    ProbeSet set(study_.source->sample_count());
    if (probes.empty()) return set;
    std::ignore = study_.executor->broadcast(make_request(Request::fetch));
    set.values = fetch_probes(*study_.source, study_.partition, probes, *study_.executor);
    set.probes = std::move(probes);
    for (std::size_t i = 0; i < set.size(); ++i)
        set.sd.push_back(standardise_probe(set.values.row(i), study_.options.cleaning).sd);
    return set;
}

std::vector<std::vector<std::size_t>> ProbeService::find_most_correlated(MatrixView targets,
                                                                         const CorrelationQuery& query) const {
    Matrix directions = standardise_rows(targets);
    if (query.partial) study_.models.adjustment_basis.residualise(directions);
    Bytes request = make_request(Request::correlate);
    serialize_value(request, query);
    for (std::size_t i = 0; i < directions.rows(); ++i) {
        const double norm = std::sqrt(compute_sum_of_squares(directions.row(i)));
        for (double& value : directions.row(i)) value = norm > 0 ? value / norm : 0;
        serialize_range(request, directions.row(i));
    }
    request = study_.executor->broadcast(std::move(request));
    return run_correlation_query(study_, ByteReader{std::span{request}.subspan(sizeof(Request))});
}

}  // namespace coxmed
