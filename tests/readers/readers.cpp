// Feeds libFuzzer's inputs to the reader that HEDDLE_READER names. A reader may refuse one with an Error. What it
// accepts must be valid and must compile; nothing is launched, as it might never end.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/npy.h"
#include "drivers/opencl/executable.h"
#include "frontend/cache/record.h"
#include "ir/error.h"
#include "ir/text.h"
#include "ir/validate.h"
#include "runtime/print_format.h"
#include "runtime/settings.h"
#include "support/words.h"

namespace heddle {
namespace {

[[noreturn]] void report(const char* finding) {
    static_cast<void>(std::puts(finding));
    static_cast<void>(std::fflush(stdout));
    std::abort();
}

// Larger programs only slow the search.
void compile(Module module) {
    try {
        validate(module.program);
    } catch (const Error& error) {
        report(error.what());
    }
    if (module.program.size() > 3000) return;
    CompileOptions options = settings().compile;
    options.validate = true;
    options.specialise = Specialise::never;
    if (module.program.size() % 2 == 0 && options.target == TargetKind::avx512) options.target = TargetKind::avx2;
    const Kernel kernel(std::move(module), options);
}

void compile_first_kernel(std::span<const uint32_t> words, const std::vector<spirv::Specialisation>& values) {
    const std::vector<spirv::KernelInfo> kernels = spirv::list_kernels(words);
    if (kernels.empty()) return;
    compile(spirv::read_kernel(words, {.name = kernels[0].name, .group_size = {8, 1, 1}, .specialisations = values}));
}

void read_shader(std::string_view bytes) {
    const std::vector<uint32_t> words = as_words(bytes.substr(0, bytes.size() & ~size_t{3}));
    spirv::spec_constants(words);
    compile(spirv::read(words));
}

// Sealing the input gets it past the digest.
void read_binary(std::string_view bytes) {
    const std::string sealed = cache::seal("heddle-program 1\n", cache::unpack(bytes));
    const opencl::Binary binary = opencl::load(sealed);
    compile_first_kernel(binary.spirv, binary.specialisations);
    opencl::load(sealed.substr(0, bytes.size()));
}

void read_text(std::string_view bytes) {
    const Module module = parse(bytes);
    const std::string text = print(module.program, module.interface);
    try {
        const Module again = parse(text);
        if (print(again.program, again.interface) != text) report("the text changes when it is parsed again");
    } catch (const Error& error) {
        report(error.what());
    }
    compile(module);
}

void read_npy(std::string_view bytes) { cli::npy_header(cli::parse_npy(bytes)); }

// The same bytes choose the values.
void read_format(std::string_view bytes) {
    std::vector<PrintedValue> values;
    uint64_t bits = 0;
    for (const unsigned char byte : bytes.substr(0, 40)) {
        const auto type = static_cast<Type>(static_cast<unsigned>(Type::i8) + (byte % 7));
        bits = bits << 8 | byte;
        values.push_back({type, bits & all_ones(type)});
    }
    std::string out;
    const std::string strings[] = {"", "text"};
    append_formatted(out, bytes, values, strings);
}

struct Reader {
    std::string_view name;
    void (*read)(std::string_view);
};
constexpr Reader readers[] = {
    {"spirv", read_shader}, {"binary", read_binary}, {"ir", read_text}, {"npy", read_npy}, {"printf", read_format}};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const char* const name = std::getenv("HEDDLE_READER");
    const Reader* reader = std::ranges::find(readers, name != nullptr ? name : "", &Reader::name);
    if (reader == std::end(readers)) report("HEDDLE_READER does not name a reader");
    try {
        reader->read({reinterpret_cast<const char*>(data), size});
    } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with("internal error")) report(error.what());
    }
    return 0;
}

}  // namespace heddle
