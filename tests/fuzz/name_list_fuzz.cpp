// Parses arbitrary bytes as the names of a matrix axis. Expects non-empty names or an InputError.

#include <algorithm>
#include <cstdlib>

#include "coxmed/core/error.hpp"
#include "io/matrix/axes.hpp"
#include "support/temporary_directory.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static coxmed::test::TemporaryDirectory directory;
    try {
        const auto path = directory.write_file("names", {reinterpret_cast<const char*>(data), size});
        const auto list = coxmed::reading::read_name_source(path, {3, 5});
        const std::vector names = list.read(list.length).to_strings();
        if (names.size() != list.length || std::ranges::contains(names, "")) std::abort();
    } catch (const coxmed::InputError&) {
        return 0;
    }
    return 0;
}
