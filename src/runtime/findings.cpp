#include "runtime/findings.h"

#include <fmt/format.h>

#include "heddle/error.h"
#include "ir/slots.h"

namespace heddle {
namespace {

constexpr std::string_view verbs[] = {"reads", "writes", "atomically updates"};
constexpr std::string_view kinds[] = {"buffer",         "buffer",       "the constants",
                                      "constant array", "shared array", "private array"};

std::string_view verb(const CheckSite& site) { return verbs[static_cast<size_t>(site.action)]; }
std::string item_name(const Extent& id) { return fmt::format("work-item ({})", fmt::join(id, ", ")); }

// The global id of the work-item with this local index in the group of `item`.
Extent in_group_of(Extent item, uint32_t index, const Extent& size) {
    for (unsigned axis = 0; axis < 3; index /= size[axis++])
        item[axis] += (index % size[axis]) - (item[axis] % size[axis]);
    return item;
}

}  // namespace

Reporter::Reporter(Program& program, const Interface& interface, Checking checking)
    : checking_(checking),
      interface_(interface),
      program_(program),
      table_(checking != Checking::off ? insert_checks(program) : CheckTable{count_slots(program)}),
      printed_(table_.sites.size()) {}

std::string Reporter::describe_place(const CheckSite& site, const Finding& finding, const Launch& launch) const {
    const Memory& memory = program_.memories[site.memory];
    const bool is_bound = has_slot(memory.space);
    const bool has_binding = is_bound && memory.slot < interface_.bindings.size();
    const std::string& given = has_binding && !interface_.bindings[memory.slot].name.empty()
                                   ? interface_.bindings[memory.slot].name
                                   : memory.name;
    const std::string name = !given.empty() ? fmt::format(" '{}'", given)
                             : is_bound     ? fmt::format(" {}", memory.slot)
                                            : "";
    std::string place =
        fmt::format("{} byte {} of {}{}", verb(site), finding.byte, kinds[static_cast<size_t>(memory.space)], name);
    if (site.fault == Fault::race) return place;
    const size_t size = is_bound ? launch.buffers[memory.slot].usable_size() : memory.size;
    return fmt::format("{}, which has {} bytes", place, size);
}

std::string Reporter::describe(const CheckSite& site, const Finding& finding, const Launch& launch) const {
    std::string text =
        fmt::format("kernel '{}'{}: ", interface_.name, site.line != 0 ? fmt::format(", line {}", site.line) : "");
    const std::string item = item_name(finding.item);
    if (site.fault == Fault::partial_barrier) {
        text += fmt::format("partial barrier: only {} of the group's {} work-items reach it, {} among them",
                            finding.other, program_.group_items(), item);
    } else if (site.fault == Fault::out_of_bounds) {
        text += fmt::format("out of bounds: {} {}", item, describe_place(site, finding, launch));
    } else {
        const CheckSite& other = table_.sites.at(finding.other_site);
        text += fmt::format("race: {} {}, and {} {} it{} with no barrier between", item,
                            describe_place(site, finding, launch),
                            item_name(in_group_of(finding.item, finding.other, program_.group_size)), verb(other),
                            other.line != 0 ? fmt::format(" at line {}", other.line) : "");
    }
    return finding.count > 1 ? fmt::format("{} ({} times in this launch)", text, finding.count) : text;
}

void Reporter::report(std::span<const Finding> findings, const Launch& launch) {
    std::vector<std::string> lines;
    for (size_t i = 0; i < findings.size(); ++i) {
        if (findings[i].count != 0 && (checking_ == Checking::fail || !printed_[i].test_and_set()))
            lines.push_back(describe(table_.sites[i], findings[i], launch));
    }
    if (checking_ == Checking::fail && !lines.empty()) throw Error(fmt::format("{}", fmt::join(lines, "\n")));
    for (const std::string& line : lines) fmt::print(stderr, "heddle: {}\n", line);
}

}  // namespace heddle
