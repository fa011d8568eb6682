// Whole files in and out.
#pragma once
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// Throws an Error if the file cannot be read or is longer than `limit` bytes.
std::string read_file(const std::string& path, size_t limit);

// The extension of a file's name, in lower case and with its dot.
std::string extension(const std::string& path);

// Files that appear whole or not at all. Each is written beside its place, and moved there by commit().
class OutputFiles {
public:
    OutputFiles() = default;
    ~OutputFiles();
    OutputFiles(const OutputFiles&) = delete;
    OutputFiles& operator=(const OutputFiles&) = delete;

    void write(const std::string& path, std::initializer_list<std::string_view> parts);
    void commit();

private:
    struct Pending {
        std::filesystem::path temporary, place;
    };
    std::vector<Pending> pending_;
};

}  // namespace heddle
