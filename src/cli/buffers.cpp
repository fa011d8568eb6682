#include "cli/buffers.h"

#include <algorithm>

#include "cli/fail.h"
#include "cli/npy.h"
#include "cli/values.h"
#include "support/files.h"

namespace heddle::cli {
namespace {

constexpr size_t npy_header_room = 1 << 16;

// Suffixes come off from the right, so that a path may hold colons of its own.
FileSpec parse_file_spec(const std::string& text) {
    FileSpec spec{.path = text, .shape = {}, .dtype = {}};
    for (size_t colon = 0; (colon = spec.path.rfind(':')) != std::string::npos; spec.path.resize(colon)) {
        const std::string suffix = spec.path.substr(colon + 1);
        if (const auto shape = parse_sizes(suffix); shape && !spec.shape) {
            spec.shape = shape;
        } else if (const auto dtype = dtype_named(suffix); dtype && !spec.dtype) {
            spec.dtype = dtype;
        } else if (suffix == "bytes") {
            spec.any_type = true;
        } else if (suffix.find_first_of("./") == std::string::npos) {
            fail("':{}' is not one shape such as :480x640, one type such as :float32, or :bytes", suffix);
        } else {
            break;
        }
    }
    if (spec.path.empty()) fail("the file's name is missing");
    return spec;
}

std::string place_of(const Binding& binding) {
    const std::string place = fmt::format("{}.{}", binding.set, binding.binding);
    return binding.array_element == 0 ? place : fmt::format("{}[{}]", place, binding.array_element);
}

Buffer& find_buffer(std::vector<Buffer>& buffers, const std::string& name) {
    const auto has_name = [&](const Buffer& buffer) {
        const std::string place = place_of(buffer.binding);
        return name == buffer.binding.name || name == place || "0." + name == place;
    };
    const auto matches = std::ranges::count_if(buffers, has_name);
    if (matches == 1) return *std::ranges::find_if(buffers, has_name);
    std::vector<std::string> names;
    for (const Buffer& buffer : buffers)
        names.push_back(fmt::format("{} ({})", buffer.binding.name, place_of(buffer.binding)));
    if (names.empty()) names.emplace_back("none");
    fail("the kernel has {} named '{}'; it has {}", matches == 0 ? "no buffer" : "several buffers", name,
         fmt::join(names, ", "));
}

std::optional<Dtype> declared_dtype(const Binding& binding) {
    if (binding.element == Type::none) return std::nullopt;
    return dtype_of(binding.element, binding.is_signed);
}

// Catches the commonest mistake: NumPy's float64 and int64 in a buffer of 32-bit elements.
void check_type(const Array& array, const Buffer& buffer) {
    const auto declared = declared_dtype(buffer.binding);
    if (!declared || declared->scalar == array.dtype.scalar) return;
    fail("it holds {}, but the kernel's buffer '{}' holds {}; convert it, or add :bytes to bind it as it is",
         array.dtype.name, buffer.label(), declared->name);
}

Array parse_raw(std::string_view contents, const FileSpec& spec, const Binding& binding) {
    const auto declared = spec.any_type ? std::nullopt : declared_dtype(binding);
    const Dtype dtype = spec.dtype.value_or(declared.value_or(dtype_of(Type::i8, false)));
    if (contents.size() % dtype.bytes != 0)
        fail("its {} bytes are not a whole number of {}", contents.size(), dtype.name);
    return array_of(dtype, spec.shape.value_or(Shape{contents.size() / dtype.bytes}), contents);
}

bool names_another_format(const FileSpec& spec) {
    constexpr std::string_view formats[] = {".npz", ".csv", ".txt", ".json", ".png", ".jpg"};
    return !spec.any_type && std::ranges::count(formats, extension(spec.path)) != 0;
}

Array read_input(const FileSpec& spec, const Buffer& buffer, bool is_rewritten) {
    const std::string suffix = extension(spec.path);
    const std::string contents = read_file(spec.path, limits::buffer_bytes + npy_header_room);
    return at(spec.path, [&] {
        const bool has_header = suffix == ".npy" || is_npy(contents);
        if (has_header && is_rewritten && suffix != ".npy") fail("its name must end in .npy for it to be saved as one");
        if (!has_header && names_another_format(spec))
            fail("only .npy and raw files are read; convert it, or add :bytes to bind it as it is");
        Array array = has_header ? parse_npy(contents) : parse_raw(contents, spec, buffer.binding);
        if (spec.dtype && spec.dtype != array.dtype) fail("it holds {}, not {}", array.dtype.name, spec.dtype->name);
        if (spec.shape && spec.shape != array.shape) fail("its shape is {}", fmt::join(array.shape, "x"));
        if (!spec.any_type) check_type(array, buffer);
        return array;
    });
}

// An output that is also an input keeps its bytes, and may give them another type and shape.
void reinterpret(Array& array, const FileSpec& spec) {
    const Dtype dtype = spec.dtype.value_or(array.dtype);
    const Shape same = dtype.bytes == array.dtype.bytes ? array.shape : Shape{array.bytes.size() / dtype.bytes};
    array = array_of(dtype, spec.shape.value_or(same), array.view());
}

void open_flag(Buffers& buffers, const std::string& text, bool reads, bool writes) {
    const Assignment assignment = parse_assignment(text);
    Buffer& buffer = find_buffer(buffers.by_slot, assignment.name);
    const FileSpec spec = parse_file_spec(assignment.value);
    if ((reads && buffer.input) || (writes && buffer.output)) fail("'{}' is given twice", buffer.label());
    if (reads) {
        buffer.input = spec;
        buffer.array = read_input(spec, buffer, writes);
    }
    if (writes) {
        for (const Buffer& other : buffers.by_slot) {
            if (other.output && other.output->path == spec.path && spec.path != "-" && spec.path != "/dev/null") {
                fail("'{}' is saved to the same file", other.label());
            }
        }
        if (names_another_format(spec)) warn("{} will hold raw bytes; only a name with .npy gives a format", spec.path);
        buffer.output = spec;
        if (buffer.array && (spec.shape || spec.dtype)) reinterpret(*buffer.array, spec);
        if (!buffer.array && spec.shape) allocate_output(buffer, *spec.shape);
    }
    if (buffers.model == nullptr && buffer.array) buffers.model = &*buffer.array;
}

}  // namespace

std::string Buffer::label() const { return binding.name.empty() ? place_of(binding) : binding.name; }

Buffers open_buffers(const Interface& interface, const RunFlags& flags) {
    Buffers buffers;
    for (const Binding& binding : interface.bindings) buffers.by_slot.push_back({binding, {}, {}, {}});
    const auto open_all = [&](std::string_view flag, const std::vector<std::string>& texts, bool reads, bool writes) {
        for (const std::string& text : texts) {
            at(fmt::format("{} {}", flag, text.substr(0, text.find('='))),
               [&] { open_flag(buffers, text, reads, writes); });
        }
    };
    open_all("--in", flags.inputs, true, false);
    open_all("--inout", flags.inouts, true, true);
    open_all("--out", flags.outputs, false, true);
    return buffers;
}

void allocate_output(Buffer& buffer, const Shape& shape) {
    const auto dtype = buffer.output && buffer.output->dtype ? buffer.output->dtype : declared_dtype(buffer.binding);
    if (!dtype) fail("'{}' holds several types; add one to its file's name, such as :uint32", buffer.label());
    buffer.array = Array{*dtype, shape, Bytes(byte_size(*dtype, shape))};
}

void save_outputs(const Buffers& buffers) {
    OutputFiles files;
    for (const Buffer& buffer : buffers.by_slot) {
        if (!buffer.output || !buffer.array) continue;
        const std::string& path = buffer.output->path;
        if (path == "-") {
            print_array(*buffer.array);
        } else {
            files.write(path, {extension(path) == ".npy" ? npy_header(*buffer.array) : "", buffer.array->view()});
        }
    }
    files.commit();
}

}  // namespace heddle::cli
