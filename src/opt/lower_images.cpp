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

class ImageLowering final : public Rewriter {
public:
    ImageLowering(const Program& source, const ImageKey& key) : Rewriter(source), samplers_(key.samplers) {
        const MemoryId records = b.add_memory({.space = Space::uniform, .slot = count_slots(in)});
        for (size_t id = 0; id < in.memories.size(); ++id) {
            if (!is_image(in.memories[id])) continue;
            const auto number = static_cast<uint32_t>(images_.size());
            const Address record{.memory = records, .offset = 4 * lang::image_record::words * number};
            images_.try_emplace(id, b, id, key.images.at(number), record);
        }
    }

private:
    lang::Handle expand(const Inst& inst, lang::Image& image, const std::vector<Value>& x) {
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
        const Sampler& sampler = samplers_.at(inst.high());
        if (inst.op == Op::image_sample) return lang::sample(image, sampler, point, inst.low());
        return lang::gather(image, sampler, point, inst.low() / 4, inst.low() % 4);
    }

    void visit(Value v) override {
        const Inst& inst = in[v];
        if (!is_image_operation(inst.op)) return copy(v);
        lang::Image& image = images_.at(inst.memory);
        if (image.state.format.bytes == 0) {
            if (inst.type != Type::none) map[v] = b.constant(inst.type, 0);
            return;
        }
        std::vector<Value> operands = in.chain(v);
        for (Value& operand : operands) operand = map[operand];
        const lang::Handle result = expand(inst, image, operands);
        if (inst.type != Type::none) map[v] = lang::convert(Op::bitcast, inst.type, result).value;
    }

    const std::vector<Sampler>& samplers_;
    std::map<MemoryId, lang::Image> images_;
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
    key.images.resize(std::ranges::count_if(p.memories, is_image), {rgba8});
    for (const SamplerSource& source : p.samplers) key.samplers.push_back(source.fixed);
    return key;
}

}  // namespace heddle
