#include "coxmed/survival/partial_likelihood.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "coxmed/stats/products.hpp"

namespace coxmed {
namespace {

/// Two rows are processed in one register, because a pass is bound by the latency of its running sum.
using RowPair [[gnu::vector_size(2 * sizeof(double))]] = double;

/// Uses four accumulators to hide the latency of the comparison.
double find_max(std::span<const double> values) {
    std::array<double, 4> maxima{values.back(), values.back(), values.back(), values.back()};
    std::size_t i = 0;
    for (; i + 4 <= values.size(); i += 4) {
        for (std::size_t k = 0; k < 4; ++k) maxima[k] = std::max(maxima[k], values[i + k]);
    }
    for (; i < values.size(); ++i) maxima[0] = std::max(maxima[0], values[i]);
    return std::ranges::max(maxima);
}

}  // namespace

PartialLikelihood::PartialLikelihood(const RiskSets& risk_sets, std::span<const double> event_factors)
    : risk_sets_(&risk_sets),
      event_weight_(risk_sets.size()),
      risk_(risk_sets.size()),
      inverse_sum_(risk_sets.terms().size()),
      derivatives_(2, risk_sets.size()),
      slots_(risk_sets.slot_count()) {
    for (const RiskSets::Term& term : risk_sets.terms()) {
        const double factor = event_factors.empty() ? 1 : event_factors[term.sample];
        event_weight_[term.sample] = factor * risk_sets.get_weight(term.sample);
        term_weight_.push_back(factor * term.weight);
    }
}

template <class T, class GetValue, class Visit>
void PartialLikelihood::sum_over_risk_sets(std::span<T> slots, GetValue get_value, Visit visit) const {
    const std::span bounds = risk_sets_->bounds();
    slots[RiskSets::empty_slot] = T{};
    for (const std::span pass : {risk_sets_->by_time(), risk_sets_->by_entry()}) {
        for (std::size_t stratum = 0; stratum + 1 < bounds.size() && !pass.empty(); ++stratum) {
            T sum{};
            for (const auto [sample, slot] : pass.subspan(bounds[stratum], bounds[stratum + 1] - bounds[stratum]))
                slots[slot] = sum += get_value(sample);
        }
    }
    for (std::size_t t = 0; const RiskSets::Term& term : risk_sets_->terms())
        visit(t++, term.compute_denominator(slots));
}

template <class T, class GetValue, class Visit>
void PartialLikelihood::sum_over_terms(std::span<T> slots, GetValue get_value, Visit visit) const {
    const std::span terms = risk_sets_->terms();
    std::ranges::fill(slots, T{});
    for (std::size_t t = 0; t < terms.size(); ++t) {
        const T term_value = get_value(t);
        slots[terms[t].through] += (1 - terms[t].fraction) * term_value;
        if (terms[t].fraction != 0) slots[terms[t].before] += terms[t].fraction * term_value;
        if (terms[t].not_entered != RiskSets::empty_slot) slots[terms[t].not_entered] -= term_value;
    }
    const std::span bounds = risk_sets_->bounds();
    for (const std::span pass : {risk_sets_->by_time(), risk_sets_->by_entry()}) {
        for (std::size_t stratum = 0; stratum + 1 < bounds.size() && !pass.empty(); ++stratum) {
            T sum{};
            for (std::size_t index = bounds[stratum + 1]; index-- > bounds[stratum];)
                visit(pass[index].sample, sum += slots[pass[index].slot]);
        }
    }
}

bool PartialLikelihood::evaluate(std::span<const double> eta) {
    max_eta_ = find_max(eta);
    for (std::size_t i = 0; i < eta.size(); ++i) risk_[i] = eta[i] - max_eta_;
    event_sum_ = dot(event_weight_, risk_);
    exponentiate(risk_);
    for (auto&& [risk, weight] : std::views::zip(risk_, risk_sets_->outcome().weight)) risk *= weight;

    bool representable = true;
    sum_over_risk_sets(
        std::span{slots_}, [&](std::size_t i) { return risk_[i]; },
        [&](std::size_t t, double sum) {
            representable &= sum > 1e-280;
            inverse_sum_[t] = 1 / sum;
        });
    if (!representable) return false;
    const std::span residual = derivatives_.row(0);
    const std::span expected = derivatives_.row(1);
    std::ranges::fill(expected, 0);
    sum_over_terms(
        std::span{slots_}, [&](std::size_t t) { return term_weight_[t] * inverse_sum_[t]; },
        [&](std::size_t i, double hazard) {
            expected[i] += risk_[i] * hazard;
            residual[i] = event_weight_[i] - expected[i];
        });
    return true;
}

double PartialLikelihood::compute_loglik() const {
    double sum = event_sum_;
    for (const auto [weight, inverse] : std::views::zip(term_weight_, inverse_sum_)) sum += weight * std::log(inverse);
    return sum;
}

std::vector<double> PartialLikelihood::compute_score(MatrixView x) const {
    const Matrix products = dot_rows(x, derivatives_.slice(0, 1));
    std::vector<double> score(x.rows());
    for (std::size_t j = 0; j < x.rows(); ++j) score[j] = products[j, 0];
    return score;
}

Matrix PartialLikelihood::combine_residuals(MatrixView x, double hessian_factor, double schoenfeld_factor) const {
    const std::span terms = risk_sets_->terms();
    const std::span mu = expected();
    std::vector<RowPair> slots(slots_.size());
    std::vector<RowPair> means(terms.size());
    std::vector<RowPair> values(x.columns());
    std::vector<RowPair> sums(x.columns());
    Matrix out;
    out.reshape(x.rows(), x.columns());
    for (std::size_t row = 0; row < x.rows(); row += 2) {
        const std::size_t next_row = std::min(row + 1, x.rows() - 1);
        for (std::size_t i = 0; i < x.columns(); ++i) {
            values[i] = RowPair{x[row, i], x[next_row, i]};
            sums[i] = hessian_factor * mu[i] * values[i];
        }
        sum_over_risk_sets(
            std::span{slots}, [&](std::size_t i) { return risk_[i] * values[i]; },
            [&](std::size_t t, RowPair sum) { means[t] = inverse_sum_[t] * sum; });
        sum_over_terms(
            std::span{slots},
            [&](std::size_t t) { return hessian_factor * term_weight_[t] * inverse_sum_[t] * means[t]; },
            [&](std::size_t i, RowPair partial_sum) { sums[i] -= risk_[i] * partial_sum; });

        for (std::size_t first = 0, end = 0; first < terms.size() && schoenfeld_factor != 0; first = end) {
            RowPair mean{};
            while (end < terms.size() && terms[end].through == terms[first].through) mean += means[end++];
            mean /= static_cast<double>(end - first);
            for (const RiskSets::Term& term : terms.subspan(first, end - first))
                sums[term.sample] += schoenfeld_factor * event_weight_[term.sample] * (values[term.sample] - mean);
        }
        for (std::size_t i = 0; i < x.columns(); ++i) {
            out[row, i] = sums[i][0];
            out[next_row, i] = sums[i][1];
        }
    }
    return out;
}

// x diag(expected) x' - sum_t a_t m_t m_t', for the risk-weighted means m_t. It needs no backward pass.
Matrix PartialLikelihood::compute_information(MatrixView x) const {
    constexpr std::size_t band_height = 12;  // only the lower triangle is computed, a band of rows at a time
    const Matrix means = compute_term_means(x);
    Matrix information(x.rows(), x.rows());
    Matrix scaled;
    for (std::size_t first = 0; first < x.rows(); first += band_height) {
        const std::size_t end = std::min(first + band_height, x.rows());
        const auto compute_weighted_products = [&](MatrixView rows, std::span<const double> weights) {
            scaled.reshape(end - first, rows.columns());
            multiply_rows(rows.slice(first, end - first), weights, scaled);
            return dot_rows(rows.slice(0, end), scaled);
        };
        const Matrix squares = compute_weighted_products(x, expected());
        const Matrix squared_means = compute_weighted_products(means, term_weight_);
        for (std::size_t i = first; i < end; ++i) {
            for (std::size_t j = 0; j <= i; ++j)
                information[i, j] = information[j, i] = squares[j, i - first] - squared_means[j, i - first];
        }
    }
    return information;
}

Matrix PartialLikelihood::compute_term_means(MatrixView x) const {
    std::vector<RowPair> slots(slots_.size());
    Matrix means;
    means.reshape(x.rows(), term_weight_.size());
    for (std::size_t row = 0; row < x.rows(); row += 2) {
        const std::size_t next_row = std::min(row + 1, x.rows() - 1);
        sum_over_risk_sets(
            std::span{slots},
            [first_row = x.row(row), second_row = x.row(next_row), risk = risk_.data()](std::size_t i) {
                return risk[i] * RowPair{first_row[i], second_row[i]};
            },
            [first_row = means.row(row), second_row = means.row(next_row), inverse = inverse_sum_.data()](std::size_t t,
                                                                                                          RowPair sum) {
                const RowPair mean = inverse[t] * sum;
                first_row[t] = mean[0];
                second_row[t] = mean[1];
            });
    }
    return means;
}

std::vector<double> PartialLikelihood::compute_hazard_increments() const {
    const double scale = std::exp(-max_eta_);
    std::vector<double> increments(term_weight_.size());
    for (std::size_t t = 0; t < increments.size(); ++t) increments[t] = term_weight_[t] * inverse_sum_[t] * scale;
    return increments;
}

}  // namespace coxmed
