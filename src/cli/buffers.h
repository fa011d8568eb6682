// The buffers of `heddle run`: from flags and files to memory, and back.
#pragma once
#include "cli/array.h"
#include "cli/commands.h"
#include "ir/program.h"

namespace heddle::cli {

// What follows BUFFER= in a flag: FILE[:SHAPE][:TYPE][:bytes].
struct FileSpec {
    std::string path;
    std::optional<Shape> shape;
    std::optional<Dtype> dtype;
    bool any_type = false;  // the bytes are bound as they are, whatever the kernel's element type
};

struct Buffer {
    Binding binding;
    std::optional<FileSpec> input, output;
    std::optional<Array> array;  // absent until its size is known

    std::string label() const;  // its name, or else SET.BINDING
};

struct Buffers {
    std::vector<Buffer> by_slot;
    const Array* model = nullptr;  // the first input, or else the first output with a shape: defaults come from it
};

// Reads the inputs, and makes the outputs whose shape was given.
Buffers open_buffers(const Interface& interface, const RunFlags& flags);

// Fills an output with zeros.
void allocate_output(Buffer& buffer, const Shape& shape);

// Writes all of the files, or none.
void save_outputs(const Buffers& buffers);

}  // namespace heddle::cli
