#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

/// The proposal for a table with these columns of numbers and of 0/1, on one line.
std::string get_proposal(const std::string& numeric_names, const std::string& binary_names,
                         const std::string& options = "") {
    std::string text = std::format("id,{},{}\n", numeric_names, binary_names);
    for (int row = 0; row < 6; ++row) {
        text += std::format("s{}", row);
        for (auto i = std::ranges::count(numeric_names, ','); i >= 0; --i)
            text += row == i ? "," : std::format(",{}.5", row);
        for (auto i = std::ranges::count(binary_names, ','); i >= 0; --i) text += std::format(",{}", row % 2);
        text += '\n';
    }
    TemporaryDirectory directory;
    directory.write_file("p.csv", text);
    const std::string output = run_coxmed(directory.path(), split_arguments("inspect --pheno p.csv " + options)).out;
    std::vector proposal = split_arguments(output.substr(output.find("A scan to start from")));
    std::erase(proposal, "\\");
    return {std::from_range, proposal | std::views::join_with(' ')};
}

TEST(InspectProposal, UsesOnlyColumnsWhoseNamesSupportTheirRole) {
    using testing::HasSubstr;
    EXPECT_THAT(get_proposal("time", "exposure,event"), HasSubstr("--time time --event event --exposure exposure"));
    EXPECT_THAT(get_proposal("eosinophils,pack_years,days_to_birth", "sex,er_status"),
                testing::AllOf(HasSubstr("Nothing was found for --time, --event, --exposure"),
                               HasSubstr("--time COLUMN --event COLUMN --exposure COLUMN")));
    EXPECT_THAT(get_proposal("time", "relapse_free"), HasSubstr("--event relapse_free --event-value VALUE"));
    EXPECT_THAT(get_proposal("OS", "Death,smoker"), HasSubstr("--time OS --event Death --exposure smoker"));
    EXPECT_THAT(get_proposal("days_to_death,days_to_last_follow_up", "vital_status"),
                HasSubstr("--time days_to_death,days_to_last_follow_up --event vital_status"));
}

TEST(InspectProposal, TakesTheTimeAndTheEventFromOneEndpoint) {
    using testing::HasSubstr;
    EXPECT_THAT(get_proposal("PFS_MONTHS,OS_MONTHS", "PFS_STATUS,OS_STATUS"),
                HasSubstr("--time OS_MONTHS --event OS_STATUS"));
    EXPECT_THAT(get_proposal("OS_MONTHS", "DFS_STATUS"), HasSubstr("--time OS_MONTHS --event COLUMN"));
    EXPECT_THAT(get_proposal("survival_months", "recurrence"), HasSubstr("--event COLUMN"));
    EXPECT_THAT(get_proposal("OS.time,PFI.time", "OS,PFI", "--time PFI.time"),
                HasSubstr("--time PFI.time --event PFI "));
}

}  // namespace
}  // namespace coxmed::test
