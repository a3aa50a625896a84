#pragma once

#include <stdexcept>

namespace coxmed {

/// Invalid usage or input. The message names the file, the location, the value and the remedy.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The data do not determine a model that the analysis needs.
class UnfittableModel : public InputError {
public:
    using InputError::InputError;
};

/// A signal terminated the run, after its checkpoint was saved.
class Interrupted : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace coxmed
