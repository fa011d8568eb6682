#include "frontend/opencl_c/helper/clang.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

#include <sstream>

// In the program, so that no header need be installed where it runs.
asm(".section .rodata\nheddle_prelude:\n.incbin \"" CLANG_OPENCL_HEADER "\"\n.incbin \"" HEDDLE_PRELUDE
    "\"\n.byte 0\n.previous");
extern "C" const char heddle_prelude[];

namespace heddle::opencl_c {
namespace {

constexpr const char* prelude_path = "/<built-in>/opencl-c-base.h";

// Heddle's optimiser does the optimising. -O1 only makes clang emit the bodies of inline functions, and the next three
// keep out what it would add. Declaring built-ins on demand saves parsing 17,000 of them for each program.
const std::vector<const char*> fixed_arguments{"-triple=spir64-unknown-unknown",
                                               "-xcl",
                                               "-no-opaque-pointers",
                                               "-O1",
                                               "-disable-llvm-passes",
                                               "-disable-lifetime-markers",
                                               "-relaxed-aliasing",
                                               "-disable-llvm-verifier",
                                               "-fdeclare-opencl-builtins",
                                               "-include",
                                               prelude_path,
                                               "-nostdsysteminc",
                                               "-nobuiltininc",
                                               "-fno-builtin",
                                               "-ffp-contract=on",
                                               "-cl-kernel-arg-info",
                                               "-ferror-limit",
                                               "20"};

class WatchedDisk : public llvm::vfs::ProxyFileSystem {
public:
    explicit WatchedDisk(const std::function<void(const std::string&)>& before_use)
        : ProxyFileSystem(llvm::vfs::getRealFileSystem()), before_use_(before_use) {}

    llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
        before_use_(path.str());
        return ProxyFileSystem::status(path);
    }

    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
        // A device or a pipe might never end.
        if (const auto found = status(path); found && found->isOther())
            return std::make_error_code(std::errc::invalid_argument);
        return ProxyFileSystem::openFileForRead(path);
    }

private:
    const std::function<void(const std::string&)>& before_use_;
};

std::string to_spirv(llvm::Module& module, std::string& log) {
    // C99 leaves an inline function's definition to another file. OpenCL programs expect this one to serve.
    for (llvm::Function& function : module) {
        if (function.hasAvailableExternallyLinkage()) function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
    SPIRV::TranslatorOpts options(SPIRV::VersionNumber::SPIRV_1_3);
    options.setMemToRegEnabled(true);
    options.setPreserveOCLKernelArgTypeMetadataThroughString(true);
    std::ostringstream spirv;
    std::string complaint;
    if (llvm::writeSpirv(&module, options, spirv, complaint)) return spirv.str();
    log += "error: " + complaint + "\n";
    return "";
}

}  // namespace

std::string run_clang(const std::vector<std::string>& arguments, const std::vector<std::string>& files,
                      const std::function<void(const std::string&)>& before_use, std::string& log) {
    const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    const auto all_files =
        llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::makeIntrusiveRefCnt<WatchedDisk>(before_use));
    all_files->pushOverlay(memory);
    memory->addFile(prelude_path, 0, llvm::MemoryBuffer::getMemBuffer(heddle_prelude));
    for (size_t i = 0; i + 1 < files.size(); i += 2)
        memory->addFile(files[i], 0, llvm::MemoryBuffer::getMemBuffer(files[i + 1]));

    std::vector<const char*> command = fixed_arguments;
    for (const std::string& argument : arguments) command.push_back(argument.c_str());
    const std::string source = files.at(0).starts_with('-') ? "./" + files[0] : files[0];
    command.push_back(source.c_str());

    llvm::raw_string_ostream messages(log);
    llvm::LLVMContext context;
    clang::CompilerInstance clang;
    clang::TextDiagnosticPrinter printer(messages, &clang.getDiagnosticOpts());
    clang.createDiagnostics(&printer, false);
    if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), command, clang.getDiagnostics())) return "";
    clang.createDiagnostics(&printer, false);  // again, now that it knows -w and -Werror
    clang.setVerboseOutputStream(messages);
    clang.createFileManager(all_files);
    clang::EmitLLVMOnlyAction action(&context);
    return clang.ExecuteAction(action) ? to_spirv(*action.takeModule(), log) : "";
}

}  // namespace heddle::opencl_c
