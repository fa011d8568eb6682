// The graph of a function whose control flow has no declared structure, with the place of each block in a nest of
// constructs. Placing by dominators is Ramsey's ("Beyond Relooper", 2022). Unlike there, what a loop leaves to comes
// after the loop, so that it runs once for a whole gang. Time is the graph's size times the depth of its loops.
#pragma once
#include "frontend/spirv/structure.h"

namespace heddle::spirv {

using NodeId = uint32_t;  // 0 stands for none

struct Edge {
    NodeId to = 0;
    uint32_t route = 0;  // if it goes to a router: the literal of the router's edge that is to follow
    bool is_back = false;
    std::vector<uint64_t> literals{};  // that choose it, in a switch or router
};

// A block, or the router that gives a loop with several entries a single one.
struct Node {
    Id block = 0;               // 0 for a router
    std::vector<Edge> edges{};  // the true one first, or the default last
    bool is_header = false;
    // The nodes that follow the constructs which open here, innermost first. Any other node stands at its only edge.
    std::vector<NodeId> after_loop{}, after_branch{};
    uint32_t weight = 1;  // how many nodes it dominates
};

inline constexpr NodeId first_node = 1;

// `labels` are the function's blocks, in order.
std::vector<Node> build_flow_graph(Binary& binary, const Blocks& blocks, std::span<const Id> labels);

// Fills in the steps of a plan.
void plan_graph(Binary& binary, const Blocks& blocks, const std::vector<Node>& nodes, Plan& plan);

}  // namespace heddle::spirv
