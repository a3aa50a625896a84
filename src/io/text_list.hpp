#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/core/error.hpp"

namespace coxmed {

/// Many short strings in one contiguous buffer.
class TextList {
public:
    TextList() = default;
    explicit TextList(std::span<const std::string> texts) {
        for (const std::string& text : texts) push_back(text);
    }

    void push_back(std::string_view text) {
        if (characters_.size() + text.size() > std::numeric_limits<std::uint32_t>::max()) {
            throw InputError("a column or a list of names contains more than 4 GB of text");
        }
        characters_ += text;
        ends_.push_back(static_cast<std::uint32_t>(characters_.size()));
    }

    [[nodiscard]] std::size_t size() const { return ends_.size(); }
    [[nodiscard]] bool empty() const { return ends_.empty(); }
    [[nodiscard]] bool is_all_empty() const { return characters_.empty(); }
    [[nodiscard]] std::size_t count_bytes() const { return characters_.size() + ends_.size() * sizeof(std::uint32_t); }
    [[nodiscard]] std::string_view operator[](std::size_t index) const {
        const std::size_t start = index == 0 ? 0 : ends_[index - 1];
        return {characters_.data() + start, ends_[index] - start};
    }

    /// The first `count` texts, or all if there are fewer.
    [[nodiscard]] TextList first(std::size_t count) const {
        if (count >= size()) return *this;
        TextList prefix;
        for (std::size_t i = 0; i < count; ++i) prefix.push_back((*this)[i]);
        return prefix;
    }

    [[nodiscard]] std::vector<std::string> to_strings() const {
        std::vector<std::string> texts(size());
        for (std::size_t i = 0; i < size(); ++i) texts[i] = (*this)[i];
        return texts;
    }

    bool operator==(const TextList&) const = default;

private:
    std::string characters_;
    std::vector<std::uint32_t> ends_;
};

}  // namespace coxmed
