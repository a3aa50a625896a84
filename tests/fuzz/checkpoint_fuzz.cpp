// Overwrites the end of a checkpoint with any bytes; the first byte is the retained length. A result that the study
// then resumes with must be the one that it saved.

#include <cstdlib>
#include <fstream>

#include "coxmed/core/error.hpp"
#include "coxmed/io/checkpoint.hpp"
#include "support/temporary_directory.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace coxmed;
    if (size == 0) return -1;
    const test::TemporaryDirectory directory;
    const CheckpointLocation location{directory.path(), "seed = 1\n"};
    const CheckpointOptions options{.task_count = 2};
    const Bytes result(8, std::byte{7});
    Checkpoint{location, options}.save_task(1, result);

    const std::filesystem::path file = *std::filesystem::directory_iterator{directory.path()};
    resize_file(file, std::min<std::size_t>(data[0], file_size(file)));
    std::ofstream{file, std::ios::app} << std::string_view{reinterpret_cast<const char*>(data) + 1, size - 1};
    try {
        location.validate_configuration();
        const Checkpoint resumed{location, options};
        if (resumed.has_task(1) && resumed.load_task(1) != result) std::abort();
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
