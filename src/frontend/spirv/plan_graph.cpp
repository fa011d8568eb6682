// Turns a flow graph into steps. The code of a node always ends by jumping, so any construct around it may end there.
#include <algorithm>
#include <utility>

#include "frontend/spirv/flow_graph.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

// Past this depth, `if c { rest }` gives way to `if !c { break } rest`, so that long chains of tests stay flat.
constexpr size_t comfortable_depth = 32;

class GraphPlanner {
public:
    GraphPlanner(Binary& binary, const Blocks& blocks, const std::vector<Node>& nodes, Plan& plan)
        : binary_(binary), blocks_(blocks), nodes_(nodes), plan_(plan), exits_(nodes.size()) {}

    void run() {
        open({.kind = Step::begin_block}, 0);
        place_all(first_node);
        close();
    }

private:
    struct Construct {
        NodeId exit = 0;          // runs after its end
        uint32_t outer_exit = 0;  // what an edge to that node meant before
        bool left = false;
        bool repeats = false;  // leaving it is the loop's back edge
    };

    uint32_t depth() const { return static_cast<uint32_t>(stack_.size() - 1); }

    void open(Step step, NodeId exit) {
        plan_.open(step, stack_.size());
        stack_.push_back({.exit = exit});
        if (exit != 0) stack_.back().outer_exit = std::exchange(exits_[exit], depth());
    }

    // With no followers of its own, a construct leads to the same node as the one around it.
    void open_before(std::span<const NodeId> followers, Step step) {
        for (size_t i = followers.size(); i > 1; --i) open({.kind = Step::begin_block}, followers[i - 1]);
        open(step, followers.empty() ? stack_.back().exit : followers[0]);
    }

    // These functions give the node whose code comes next, or 0 once the region has ended.
    NodeId close() {
        const Construct closed = stack_.back();
        stack_.pop_back();
        plan_.steps.push_back({.kind = Step::end});
        if (closed.exit != 0) exits_[closed.exit] = closed.outer_exit;
        return closed.left && !closed.repeats ? follow({.to = closed.exit}) : 0;
    }

    NodeId follow(const Edge& edge) {
        if (edge.route != 0) plan_.steps.push_back({.kind = Step::choose_route, .route = edge.route});
        plan_.has_routes |= edge.route != 0;
        const uint32_t exit = exits_[edge.to];
        if (exit == 0) return edge.to;
        stack_[exit].left = true;
        plan_.steps.push_back({.kind = Step::break_, .depth = exit});
        return 0;
    }

    uint32_t weight(const Edge& edge) const { return exits_[edge.to] != 0 ? 0 : nodes_[edge.to].weight; }

    // Whether an arm is sure to leave more than the innermost construct.
    bool jumps_away(const Edge& edge) const {
        const auto is_outer = [&](const Edge& next) { return exits_[next.to] != 0 && exits_[next.to] != depth(); };
        return is_outer(edge) || (weight(edge) == 1 && std::ranges::all_of(nodes_[edge.to].edges, is_outer));
    }

    NodeId branch(const Node& node, Id condition) {
        const auto& edges = node.edges;
        const auto rank = [&](size_t i) { return std::pair(weight(edges[i]), exits_[edges[i].to]); };
        const size_t lesser = rank(1) < rank(0) ? 1 : 0;
        if (node.after_branch.empty() && (jumps_away(edges[lesser]) || stack_.size() > comfortable_depth)) {
            open({.kind = Step::begin_if, .negated = lesser == 1, .id = condition}, 0);
            place_all(follow(edges[lesser]));
            close();
            return follow(edges[1 - lesser]);
        }
        const NodeId exit = node.after_branch.empty() ? stack_.back().exit : node.after_branch[0];
        const size_t first = edges[0].to == exit ? 1 : 0;
        open_before(node.after_branch, {.kind = Step::begin_if, .negated = first == 1, .id = condition});
        place_all(follow(edges[first]));
        plan_.steps.push_back({.kind = Step::begin_else});
        return follow(edges[1 - first]);
    }

    NodeId choose(const Node& node, Id selector) {
        open_before(node.after_branch, {.kind = Step::begin_switch, .id = selector});
        for (const Edge& edge : std::span(node.edges).first(node.edges.size() - 1)) {
            open({.kind = Step::begin_case,
                  .first_test = static_cast<uint32_t>(plan_.tests.size()),
                  .test_count = static_cast<uint32_t>(edge.literals.size())},
                 0);
            for (const uint64_t literal : edge.literals) plan_.tests.push_back({.literal = literal});
            place_all(follow(edge));
            close();
        }
        return follow(node.edges.back());
    }

    NodeId run_block(const Node& node) {
        plan_.steps.push_back({.kind = Step::code, .id = node.block, .depth = depth()});
        const Instruction last = binary_.visit(blocks_.by_id[node.block].terminator);
        if (node.edges.size() == 1) return follow(node.edges[0]);
        if (last.op == OpBranchConditional) return branch(node, last[0]);
        if (last.op == OpSwitch) return choose(node, last[0]);
        plan_.steps.push_back(return_step(last));
        return 0;
    }

    // Recursion goes one level deeper only with a construct, so the limit on nesting bounds it.
    void place_all(NodeId next) {
        while (next != 0) {
            const Node& node = nodes_[next];
            const size_t outside = stack_.size();
            if (node.is_header) {
                open_before(node.after_loop, {.kind = Step::begin_loop});
                open({.kind = Step::begin_block}, next);
                stack_.back().repeats = true;
            }
            for (next = node.block != 0 ? run_block(node) : choose(node, 0); stack_.size() > outside; next = close()) {
                place_all(next);
            }
        }
    }

    Binary& binary_;
    const Blocks& blocks_;
    const std::vector<Node>& nodes_;
    Plan& plan_;
    std::vector<uint32_t> exits_;  // by node: an edge to it leaves the construct at this depth
    std::vector<Construct> stack_;
};

}  // namespace

void plan_graph(Binary& binary, const Blocks& blocks, const std::vector<Node>& nodes, Plan& plan) {
    GraphPlanner(binary, blocks, nodes, plan).run();
}

}  // namespace heddle::spirv
