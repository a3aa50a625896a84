#include <vector>

#include "coxmed/cli/program.hpp"

int main(int argc, char** argv) { return coxmed::cli::run_program(std::vector<std::string>(argv + 1, argv + argc)); }
