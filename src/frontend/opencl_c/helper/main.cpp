// heddle-opencl-c: answers the requests of protocol.h until its input ends.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <spirv-tools/linker.hpp>

#include "frontend/cache/cache.h"
#include "frontend/opencl_c/helper/clang.h"
#include "frontend/opencl_c/helper/large_stack.h"
#include "frontend/opencl_c/protocol.h"
#include "frontend/spirv/binary.h"
#include "ir/error.h"
#include "support/words.h"

namespace heddle::opencl_c {
namespace {

Record compile(const Record& request) {
    // If the host's directory is gone, relative paths should find nothing, as they do in /proc/self/fdinfo.
    if (chdir(request.at(1).c_str()) != 0) std::filesystem::current_path("/proc/self/fdinfo");
    Record reply(answer::fields);
    cache::Dependencies dependencies;
    const auto note = [&](const std::string& path) { dependencies.note(path); };
    reply[answer::spirv] = run_clang(unpack(request.at(2)), unpack(request.at(3)), note, reply[answer::log]);
    reply[answer::dependencies] = dependencies.packed();
    std::filesystem::current_path("/");  // an idle helper must not keep a file system busy
    return reply;
}

// The linker notices two definitions of a name only if some module imports it.
void check_exports(const std::vector<std::vector<uint32_t>>& modules) {
    std::set<std::string_view> exported;
    for (const std::vector<uint32_t>& words : modules) {
        spirv::Binary binary(words);
        binary.index();
        for (uint32_t at = spirv::Binary::first; at < binary.first_function();) {
            const spirv::Instruction inst = binary.visit(at);
            at = inst.next;
            if (inst.op != spv::Op::OpDecorate || inst.as<spv::Decoration>(1) != spv::Decoration::LinkageAttributes)
                continue;
            if (inst.as<spv::LinkageType>(inst.size() - 1) == spv::LinkageType::Export &&
                !exported.insert(inst.text(2)).second)
                throw Error(std::string(inst.text(2)) + " is defined twice");
        }
    }
}

Record link(const Record& request) try {
    std::vector<std::vector<uint32_t>> modules;
    for (const std::string& module : std::span(request).subspan(1)) modules.push_back(as_words(module));
    check_exports(modules);
    // The translator marks each module with the oldest version that will do, and the linker wants them equal.
    constexpr size_t version_word = 1;
    uint32_t version = 0;
    for (const auto& module : modules) version = std::max(version, module.at(version_word));
    for (auto& module : modules) module[version_word] = version;

    Record reply(answer::fields);
    spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
    context.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
        reply[answer::log].append("error: ").append(message).append("\n");
    });
    spvtools::LinkerOptions options;
    options.SetCreateLibrary(true);
    options.SetAllowPartialLinkage(true);
    std::vector<uint32_t> linked;
    if (spvtools::Link(context, modules, &linked, options) == SPV_SUCCESS) reply[answer::spirv] = as_text(linked);
    return reply;
} catch (const Error& error) {
    return failure(error.what());
}

}  // namespace
}  // namespace heddle::opencl_c

int main(int argc, char** argv) try {
    using namespace heddle::opencl_c;
    if (argc != 2 || argv[1] != protocol_version)
        throw std::runtime_error("this program serves only the version of Heddle that it was built with");
    run_on_large_stack([] {
        while (const std::optional<Record> request = receive_record(STDIN_FILENO))
            send_record(STDIN_FILENO, request->at(0) == "link" ? link(*request) : compile(*request));
    });
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "heddle-opencl-c: %s\n", error.what());
    return 1;
}
