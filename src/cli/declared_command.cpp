#include "cli/declared_command.hpp"

namespace coxmed::cli {

DeclaredCommand::DeclaredCommand(const NamedCommand& named)
    : name(named.name), command(named.make()), info(command->get_info()) {
    command->declare_options(options);
    options.begin_section("Common options");
    if (info.output != OutputKind::none) {
        const bool is_directory = info.output == OutputKind::directory;
        options
            .add("out", is_directory ? "DIR" : "FILE", common.out, make_path_codec(),
                 is_directory ? "Output directory." : "File to write.")
            .set_required();
        options.add_flag("overwrite", common.overwrite, "Replace earlier results, once the new ones are complete.");
        options.add_flag("dry-run", common.dry_run,
                         "Check the inputs, print the expected memory and time with #SBATCH lines, and stop.");
    }
    options.add("config", "FILE", config_, make_path_codec(),
                "Read options from lines such as 'seed = 7'. The command line takes precedence.");
    options
        .add("threads", "N", common.threads, make_count_codec({.min = 1, .max = 4096}),
             "Threads per rank. Default: the cores that it may use, shared among the ranks of its node.")
        .hide_default();
    options.add("seed", "N", common.seed, make_count_codec<std::uint64_t>(),
                "Results depend on the seed, never on ranks or threads.");
    options.add_flag("quiet", common.quiet, "Show no progress.");
}

}  // namespace coxmed::cli
