// What is known of a whole module before any of it is lifted.
#pragma once
#include <optional>
#include <string>

#include "frontend/spirv/translator.h"
#include "targets/spirv/output.h"

namespace heddle::spirv {

bool follows_grammar(Words words);  // as far as SPIRV-Tools knows it

// Another kind of entry point, or an extension that Heddle does not know to be harmless.
struct Obstacle {
    std::string reason;
    bool is_extension = false;
};
std::optional<Obstacle> find_obstacle(Binary& binary);

inline constexpr uint32_t loop_hints = word(spv::LoopControlMask::Unroll) | word(spv::LoopControlMask::DontUnroll);

struct Survey {
    std::vector<EntryPoint> entry_points;
    std::vector<bool> is_id;  // by word
    const uint32_t* words = nullptr;
    uint32_t hints = 0;  // of all loops
    bool has_volatile = false;
    bool has_coherent = false;  // or a memory model in which any image read may say that it is
};

Survey survey(Binary& binary, Words words);

}  // namespace heddle::spirv
