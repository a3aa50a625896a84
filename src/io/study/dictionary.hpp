#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_list.hpp"

namespace coxmed::pheno {

/// Maps distinct strings to indexes from 0, in insertion order. Uses open addressing, as there may be millions.
class Dictionary {
public:
    std::uint32_t add(std::string_view text) {
        if (2 * size() >= slots_.size()) grow_table();
        const std::uint32_t hash = compute_hash(text);
        Slot& slot = slots_[find_slot(text, hash)];
        if (slot.index == empty_slot) {
            slot = {hash, static_cast<std::uint32_t>(size())};
            texts_.push_back(text);
        }
        return slot.index;
    }

    [[nodiscard]] std::optional<std::uint32_t> find(std::string_view text) const {
        const std::uint32_t index = slots_[find_slot(text, compute_hash(text))].index;
        return index == empty_slot ? std::nullopt : std::optional{index};
    }

    [[nodiscard]] std::size_t size() const { return texts_.size(); }
    std::string_view operator[](std::size_t index) const { return texts_[index]; }

private:
    static constexpr std::uint32_t empty_slot = std::numeric_limits<std::uint32_t>::max();
    struct Slot {
        std::uint32_t hash = 0;
        std::uint32_t index = empty_slot;
    };

    static std::uint32_t compute_hash(std::string_view text) {
        return static_cast<std::uint32_t>(std::hash<std::string_view>{}(text));
    }

    [[nodiscard]] std::size_t find_slot(std::string_view text, std::uint32_t hash) const {
        const std::size_t mask = slots_.size() - 1;
        std::size_t slot_index = hash & mask;
        while (slots_[slot_index].index != empty_slot &&
               (slots_[slot_index].hash != hash || texts_[slots_[slot_index].index] != text)) {
            slot_index = (slot_index + 1) & mask;
        }
        return slot_index;
    }

    void grow_table() {
        std::vector<Slot> new_slots(2 * slots_.size());
        const std::size_t mask = new_slots.size() - 1;
        for (const Slot& slot : slots_) {
            if (slot.index == empty_slot) continue;
            std::size_t slot_index = slot.hash & mask;
            while (new_slots[slot_index].index != empty_slot) slot_index = (slot_index + 1) & mask;
            new_slots[slot_index] = slot;
        }
        slots_ = std::move(new_slots);
    }

    TextList texts_;
    std::vector<Slot> slots_{16};
};

}  // namespace coxmed::pheno
