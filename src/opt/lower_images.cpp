#include "opt/lower_images.h"

#include <algorithm>
#include <map>

#include "builtins/sampling.h"
#include "ir/slots.h"
#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

bool is_image(const Memory& memory) { return memory.shape != ImageShape::none; }

// An operation whose image or sampler is in a table has two more operands than these: the image's place in its table,
// and the sampler's among its table's choices, plus one. For what is in no table they are all ones, and one.
constexpr size_t plain_operands[] = {4, 8, 8, 8, 1, 3};

class ImageLowering final : public Rewriter {
public:
    ImageLowering(const Program& source, const ImageKey& key) : Rewriter(source), key_(key) {
        const MemoryId records = b.add_memory({.space = Space::uniform, .slot = count_slots(in)});
        for (size_t id = 0; id < in.memories.size(); ++id) {
            if (!is_image(in.memories[id])) continue;
            const auto number = static_cast<uint32_t>(slots_.size());
            const std::vector<ImageState>& states = key.images.at(number);
            const Address record{.memory = records, .offset = 4 * lang::image_record::words * number};
            slots_.try_emplace(
                id, Slot{states, {b, static_cast<MemoryId>(id), states.empty() ? ImageState{} : states[0], record}});
        }
    }

private:
    struct Slot {
        const std::vector<ImageState>& states;
        lang::Image image;  // unless it is a table
    };

    lang::Handle expand(const Inst& inst, lang::Image& image, const Sampler& sampler, const std::vector<Value>& x) {
        const auto integer = [&](size_t i) { return lang::Int(b, x[i]); };
        const auto place = [&](size_t i) { return lang::TexelPlace{integer(i), integer(i + 1), integer(i + 2)}; };
        if (inst.op == Op::image_query) return image.query(static_cast<ImageQuery>(inst.low()), integer(0));
        if (inst.op == Op::image_index) return image.checked_index(place(0));
        if (inst.op == Op::image_load) return image.load(place(0), integer(3), inst.low());
        if (inst.op == Op::image_store) {
            image.store(place(0), integer(3), {x[4], x[5], x[6], x[7]});
            return {};
        }
        const lang::SamplePoint point{{{{&b, x[0]}, {&b, x[1]}, {&b, x[2]}}}, {&b, x[3]}, {b, x[4]}, place(5)};
        if (inst.op == Op::image_sample) return lang::sample(image, sampler, point, inst.low());
        return lang::gather(image, sampler, point, inst.low() / 4, inst.low() % 4);
    }

    // The result of `inst`, and those of the operations with the next numbers: `count` in all.
    std::vector<Value> results(Inst inst, unsigned count, lang::Image& image, const Sampler& sampler,
                               const std::vector<Value>& operands) {
        std::vector<Value> all;
        for (; count > 0; --count, ++inst.imm) {
            const lang::Handle result =
                image.state.format.bytes != 0 ? expand(inst, image, sampler, operands) : lang::Handle{};
            if (inst.type == Type::none) break;
            all.push_back(result.value != 0 ? lang::convert(Op::bitcast, inst.type, result).value
                                            : b.constant(inst.type, 0));
        }
        return all;
    }

    // A branch for each kind of image and of sampler that the tables hold.
    std::vector<Value> choose(const Inst& inst, unsigned count, const std::vector<Value>& operands) {
        Slot& slot = slots_.at(inst.memory);
        const Value element = operands.end()[-2];
        const bool is_table = !b.program().is_constant(element, lang::whole_array);
        const std::vector<Sampler> any(1), &samplers = takes_sampler(inst.op) ? key_.samplers.at(inst.high()) : any;
        std::optional<lang::TableRow> row;
        if (is_table) {
            b.memory(inst.memory).disjoint = true;
            row.emplace(b, inst.memory, element);
            if (!raw_) raw_ = b.add_memory({.space = Space::raw});
        }
        const lang::UInt kind = row ? row->image() : lang::UInt(b, b.i32(1));
        const Label done = b.begin_block();
        for (size_t i = 0; i < slot.states.size(); ++i) {
            lang::Image image = row ? lang::Image(b, raw_.value_or(0), slot.states[i], inst.memory, *row) : slot.image;
            for (size_t s = 0; s < samplers.size(); ++s) {
                b.begin_if(((kind == i + 1) & (lang::UInt(b, operands.back()) == s + 1)).value);
                b.break_to(done, results(inst, count, image, samplers[s], operands));
                b.end();
            }
        }
        std::vector<Value> zeros;
        if (inst.type != Type::none) zeros.assign(count, b.constant(inst.type, 0));
        const Values chosen = b.end(zeros);
        return {chosen.begin(), chosen.end()};
    }

    // The components of one colour share the branches, and so what is computed in them.
    void visit_chosen(Value v, const std::vector<Value>& operands) {
        Inst first = in[v];
        const bool is_colour = first.op == Op::image_load || takes_sampler(first.op);
        const uint32_t component = is_colour ? first.low() % 4 : 0;
        first.imm -= component;
        if (!is_colour || first != colour_of_) colour_ = choose(first, is_colour ? 4 : 1, operands);
        colour_of_ = first;
        if (!colour_.empty()) map[v] = colour_[component];
    }

    void between_arms(Value) override { colour_of_ = {}; }

    void visit(Value v) override {
        const Inst& inst = in[v];
        if (!is_image_operation(inst.op)) {
            colour_of_ = {};
            copy(v);
            colour_of_ = {};  // it may have been set inside a construct
            return;
        }
        std::vector<Value> operands = in.chain(v);
        for (Value& operand : operands) operand = map[operand];
        if (operands.size() > plain_operands[static_cast<size_t>(inst.op) - static_cast<size_t>(Op::image_load)])
            return visit_chosen(v, operands);
        colour_of_ = {};
        const Sampler sampler = takes_sampler(inst.op) ? key_.samplers.at(inst.high()).at(0) : Sampler{};
        for (const Value result : results(inst, 1, slots_.at(inst.memory).image, sampler, operands)) map[v] = result;
    }

    const ImageKey& key_;
    std::map<MemoryId, Slot> slots_;
    std::optional<MemoryId> raw_;
    Inst colour_of_;  // if nothing else has been visited since
    std::vector<Value> colour_;
};

}  // namespace

bool has_images(const Program& p) { return std::ranges::any_of(p.memories, is_image); }

void lower_images(Program& p, const ImageKey& key) {
    if (!has_images(p)) return;
    // Sampling looks at how its operands were made, which variables would hide.
    split_arrays(p);
    build_ssa(p);
    p = ImageLowering(p, key).run();
    for (Memory& memory : p.memories) memory.shape = ImageShape::none;
    p.samplers.clear();
}

ImageKey typical_image_key(const Program& p) {
    constexpr TexelFormat rgba8{.bytes = 4, .fields = {{{0, 8}, {8, 8}, {16, 8}, {24, 8}}}};
    ImageKey key;
    key.images.resize(std::ranges::count_if(p.memories, is_image), {{rgba8}});
    for (const SamplerSource& source : p.samplers) key.samplers.push_back({source.fixed});
    return key;
}

}  // namespace heddle
