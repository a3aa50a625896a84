#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace coxmed {

/// The files that a run reads, which it must never replace, rename or remove.
class InputFiles {
public:
    /// `option` names the input in messages, as in "--matrix". A directory or its assays.h5 stands for both files of
    /// an HDF5SummarizedExperiment.
    void add(const std::string& option, const std::filesystem::path& path);

    /// Throws InputError if `output` is an input or a directory that contains one. Files are compared by device and
    /// inode, so symbolic and hard links are covered.
    void check_output(const std::filesystem::path& output) const;

private:
    struct Input {
        std::string description;
        std::filesystem::path path;
    };

    std::vector<Input> inputs_;
};

}  // namespace coxmed
