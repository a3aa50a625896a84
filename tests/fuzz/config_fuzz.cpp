#include <cstdint>
#include <cstdlib>

#include "cli/config_file.hpp"
#include "coxmed/core/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view text{reinterpret_cast<const char*>(data), size};
    try {
        for (const auto& setting : coxmed::cli::parse_config(text, "fuzz.ini")) {
            if (!text.contains(setting.value) || setting.value.contains('\n')) std::abort();
        }
    } catch (const coxmed::InputError&) {
        return 0;
    }
    return 0;
}
