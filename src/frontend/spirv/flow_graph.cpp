#include "frontend/spirv/flow_graph.h"

#include <algorithm>
#include <utility>

#include "ir/program.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

class GraphBuilder {
public:
    GraphBuilder(Binary& binary, const Blocks& blocks, std::span<const Id> labels)
        : binary_(binary), blocks_(blocks), labels_(labels), nodes_(labels.size() + 1), facts_(nodes_.size()) {}

    std::vector<Node> run() {
        for (auto n = static_cast<NodeId>(labels_.size()); n >= first_node; --n) read_block(n);
        find_loops();
        const std::vector<NodeId> order = forward_order();
        find_dominators(order);
        for (size_t i = order.size() - 1; i > 0; --i)
            nodes_[facts_[order[i]].dominator].weight += nodes_[order[i]].weight;
        for (const NodeId n : std::span(order).subspan(1)) place(n);
        return std::move(nodes_);
    }

private:
    struct Facts {
        NodeId skips_to = 0;  // an empty block stands for this one
        bool cooperates = false;
        NodeId loop = 0;        // the header of the innermost loop that holds it
        NodeId outer_loop = 0;  // of a header
        uint32_t loop_depth = 0;
        uint32_t rank = 0;  // in the forward order
        NodeId dominator = 0;
        std::vector<NodeId> sources{};  // of its forward edges, by rank
        uint32_t visit = 0, low = 0;    // while finding components
        bool on_stack = false;
    };

    NodeId node_of(Id label) const {
        const Block& block = blocks_.by_id[label];
        check(block.function == blocks_.by_id[labels_[0]].function, "a branch's target is not a block of its function");
        check(block.number != 0, "a branch goes to the first block of its function");
        const NodeId n = block.number + first_node;
        return facts_[n].skips_to != 0 ? facts_[n].skips_to : n;
    }

    void read_switch(Node& node, const Instruction& inst) const {
        const NodeId fallback = node_of(inst[1]);
        std::vector<CaseTest> tests = case_tests(binary_, inst);
        for (CaseTest& test : tests) test.target = node_of(test.target);
        std::ranges::sort(tests, {}, [](const CaseTest& test) { return std::pair(test.target, test.literal); });
        for (const auto& [literal, to] : tests) {
            if (to == fallback) continue;
            if (node.edges.empty() || node.edges.back().to != to) node.edges.push_back({.to = to});
            node.edges.back().literals.push_back(literal);
        }
        node.edges.push_back({.to = fallback});
    }

    // Later blocks are read first, so a forward edge skips every empty block on its way.
    void read_block(NodeId n) {
        Node& node = nodes_[n];
        const Block& block = blocks_.by_id[node.block = labels_[n - first_node]];
        bool empty = block.first_move == 0;
        for (uint32_t at = block.begin; at < block.terminator;) {
            const Instruction inst = binary_.visit(at);
            at = inst.next;
            empty &= inst.op == OpLine || inst.op == OpNoLine;
            facts_[n].cooperates |= is_cooperative(inst.op) || inst.op == OpFunctionCall;
        }
        const Instruction last = binary_.visit(block.terminator);
        if (last.op == OpBranch) {
            node.edges.push_back({.to = node_of(last[0])});
            if (empty && node.edges[0].to > n) facts_[n].skips_to = node.edges[0].to;
        } else if (last.op == OpBranchConditional) {
            node.edges.push_back({.to = node_of(last[1])});
            if (node_of(last[2]) != node.edges[0].to) node.edges.push_back({.to = node_of(last[2])});
        } else if (last.op == OpSwitch) {
            read_switch(node, last);
        }
    }

    // Calls finish(node) in postorder, and seen(from, to) once the search is done with an edge. It follows the forward
    // edges to unvisited nodes, the last first, and numbers the nodes in Facts::visit.
    template <class Seen, class Finish>
    void search(NodeId root, const Seen& seen, const Finish& finish) {
        std::vector<std::pair<NodeId, size_t>> path;
        const auto enter = [&](NodeId n) {
            facts_[n].visit = facts_[n].low = ++visits_;
            facts_[n].on_stack = true;
            stack_.push_back(n);
            path.emplace_back(n, nodes_[n].edges.size());
        };
        for (enter(root); !path.empty();) {
            auto& [n, left] = path.back();
            if (left == 0) {
                finish(n);
                path.pop_back();
            } else if (const Edge& edge = nodes_[n].edges[left - 1]; !edge.is_back && facts_[edge.to].visit == 0) {
                enter(edge.to);
            } else {
                if (!edge.is_back) seen(n, edge.to);
                --left;
            }
        }
    }

    // The cycles among the unvisited nodes that `root` reaches, by Tarjan's algorithm.
    std::vector<std::vector<NodeId>> find_cycles(NodeId root) {
        std::vector<std::vector<NodeId>> cycles;
        const auto seen = [&](NodeId from, NodeId to) {
            if (facts_[to].on_stack) facts_[from].low = std::min(facts_[from].low, facts_[to].low);
        };
        search(root, seen, [&](NodeId n) {
            if (facts_[n].low != facts_[n].visit) return;
            const auto first = std::find(stack_.rbegin(), stack_.rend(), n).base() - 1;
            for (auto member = first; member != stack_.end(); ++member) facts_[*member].on_stack = false;
            const auto repeats = [&](const Edge& edge) { return edge.to == n && !edge.is_back; };
            if (stack_.back() != n || std::ranges::any_of(nodes_[n].edges, repeats))
                cycles.emplace_back(first, stack_.end());
            stack_.erase(first, stack_.end());
        });
        return cycles;
    }

    // Gives a cycle one header. `entering` are the edges that come to it from outside.
    NodeId make_loop(std::vector<NodeId>& cycle, std::span<Edge* const> entering, NodeId outer) {
        std::vector<NodeId> entries;
        for (const Edge* edge : entering) entries.push_back(edge->to);
        std::ranges::sort(entries);
        entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
        const NodeId header = entries.size() == 1 ? entries[0] : static_cast<NodeId>(nodes_.size());
        const auto redirect = [&](Edge& edge) {
            if (edge.to != header) edge.route = std::exchange(edge.to, header);
        };
        for (Edge* edge : entering) redirect(*edge);
        for (const NodeId n : cycle) {
            for (Edge& edge : nodes_[n].edges) {
                if (!std::ranges::binary_search(entries, edge.to)) continue;
                redirect(edge);
                edge.is_back = true;
            }
        }
        if (header == nodes_.size()) {
            Node& router = nodes_.emplace_back();
            for (const NodeId entry : entries) router.edges.push_back({.to = entry, .literals = {entry}});
            facts_.push_back({.visit = ++visits_});
            cycle.push_back(header);
        }
        nodes_[header].is_header = true;
        facts_[header].outer_loop = outer;
        facts_[header].loop_depth = facts_[outer].loop_depth + 1;
        if (facts_[header].loop_depth > limits::nesting) past_limit("the nesting of control flow", limits::nesting);
        for (const NodeId n : cycle) facts_[n].loop = header;
        return header;
    }

    // Without its back edges, the cycles that remain of a loop are the loops inside it.
    void find_loops() {
        struct Region {
            NodeId root;
            std::vector<NodeId> members;
        };
        std::vector<Region> regions{{first_node, forward_order()}};
        std::vector<uint32_t> cycle_of;  // from 1, while its region is looked at
        while (!regions.empty()) {
            const Region region = std::move(regions.back());
            regions.pop_back();
            for (const NodeId n : region.members) facts_[n].visit = 0;
            std::vector<std::vector<NodeId>> cycles = find_cycles(region.root);
            cycle_of.resize(nodes_.size());
            for (uint32_t i = 0; i < cycles.size(); ++i) {
                for (const NodeId n : cycles[i]) cycle_of[n] = i + 1;
            }
            std::vector<std::vector<Edge*>> entering(cycles.size());
            for (const NodeId n : region.members) {
                for (Edge& edge : nodes_[n].edges) {
                    const uint32_t to = cycle_of[edge.to];
                    if (to != 0 && to != cycle_of[n]) entering[to - 1].push_back(&edge);
                }
            }
            for (const NodeId n : region.members) cycle_of[n] = 0;
            for (size_t i = 0; i < cycles.size(); ++i) {
                const NodeId header = make_loop(cycles[i], entering[i], facts_[region.root].loop);
                regions.push_back({header, std::move(cycles[i])});
            }
        }
    }

    // The reachable nodes, in reverse postorder.
    std::vector<NodeId> forward_order() {
        std::vector<NodeId> order;
        for (Facts& facts : facts_) facts.visit = 0;
        search(first_node, [](NodeId, NodeId) {}, [&](NodeId n) { order.push_back(n); });
        for (const NodeId n : order) facts_[n].on_stack = false;
        stack_.clear();
        std::ranges::reverse(order);
        return order;
    }

    // After Cooper, Harvey and Kennedy; forward edges have no cycles, so once is enough. Taking the latest source
    // first keeps the walks short when many blocks jump to one.
    void find_dominators(std::span<const NodeId> order) {
        for (uint32_t rank = 0; const NodeId n : order) {
            Facts& facts = facts_[n];
            facts.rank = rank++;
            for (size_t i = facts.sources.size(); i-- > 0;) {
                NodeId a = facts.sources[i], b = facts.dominator != 0 ? facts.dominator : a;
                while (a != b) {
                    NodeId& later = facts_[a].rank > facts_[b].rank ? a : b;
                    later = facts_[later].dominator;
                }
                facts.dominator = a;
            }
            for (const Edge& edge : nodes_[n].edges) {
                if (!edge.is_back) facts_[edge.to].sources.push_back(n);
            }
        }
    }

    // The outermost loop that holds `from` but not `to`, or 0.
    NodeId loop_left(NodeId from, NodeId to) const {
        NodeId left = 0;
        for (NodeId a = facts_[from].loop, b = facts_[to].loop; a != b;) {
            const bool inner = facts_[a].loop_depth >= facts_[b].loop_depth;
            if (inner) left = a;
            NodeId& deeper = inner ? a : b;
            deeper = facts_[deeper].outer_loop;
        }
        return left;
    }

    // The `x = 1; break;` of a loop stays in it, as it does in structured SPIR-V. What follows the loop's own test, at
    // its top or bottom, does not.
    bool is_short_exit(NodeId n) const {
        const Facts& facts = facts_[n];
        const Node& source = nodes_[facts.dominator];
        return facts.sources.size() == 1 && !facts.cooperates && nodes_[n].weight == 1 && !nodes_[n].is_header &&
               nodes_[n].edges.size() == 1 && !source.is_header && std::ranges::none_of(source.edges, &Edge::is_back);
    }

    void place(NodeId n) {
        const NodeId dominator = facts_[n].dominator, left = loop_left(dominator, n);
        if (left != 0 && !is_short_exit(n)) {
            nodes_[left].after_loop.push_back(n);
        } else if (facts_[n].sources.size() > 1) {
            nodes_[dominator].after_branch.push_back(n);
        }
    }

    Binary& binary_;
    const Blocks& blocks_;
    const std::span<const Id> labels_;
    std::vector<Node> nodes_;
    std::vector<Facts> facts_;
    std::vector<NodeId> stack_;
    uint32_t visits_ = 0;
};

}  // namespace

std::vector<Node> build_flow_graph(Binary& binary, const Blocks& blocks, std::span<const Id> labels) {
    return GraphBuilder(binary, blocks, labels).run();
}

}  // namespace heddle::spirv
