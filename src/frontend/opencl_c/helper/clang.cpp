#include "frontend/opencl_c/helper/clang.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <sstream>

// In the program, so that no header need be installed where it runs.
asm(".section .rodata\nheddle_prelude:\n.incbin \"" CLANG_OPENCL_HEADER "\"\n.incbin \"" HEDDLE_PRELUDE
    "\"\n.byte 0\n.previous");
// Hidden, since AArch64 cannot reach a local label through the global offset table.
extern "C" [[gnu::visibility("hidden")]] const char heddle_prelude[];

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
                                               "-fbracket-depth",
                                               "1024",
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

// A few lines of macros can double their text forty times. Clang cannot be stopped midway, so the process ends.
class MacroBudget : public clang::PPCallbacks {
public:
    explicit MacroBudget(clang::Preprocessor& preprocessor) : sources_(preprocessor.getSourceManager()) {
        preprocessor.setPreprocessToken(true);
        preprocessor.setTokenWatcher([this](const clang::Token& token) {
            if (token.getLocation().isMacroID()) spend(token);
        });
    }

    void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                      const clang::MacroArgs*) override {
        spend(name);
    }

private:
    static constexpr size_t most_tokens = 1 << 23;

    void spend(const clang::Token& token) {
        if (++tokens_ <= most_tokens) return;
        llvm::errs() << sources_.getExpansionLoc(token.getLocation()).printToString(sources_)
                     << ": the expansion of macros is past the limit of " << most_tokens << " tokens\n";
        std::_Exit(1);
    }

    const clang::SourceManager& sources_;
    size_t tokens_ = 0;
};

struct BoundedAction : clang::EmitLLVMOnlyAction {
    using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

    bool BeginSourceFileAction(clang::CompilerInstance& clang) override {
        clang.getPreprocessor().addPPCallbacks(std::make_unique<MacroBudget>(clang.getPreprocessor()));
        return true;
    }
};

// The translator takes only integers here, and reads no more of a mangled name than the function's own.
llvm::Value* exchange_bits(llvm::IRBuilder<>& b, llvm::CallInst& call) {
    std::vector<llvm::Value*> arguments(call.arg_begin(), call.arg_end());
    llvm::Type* word = b.getIntNTy(arguments[2]->getType()->getScalarSizeInBits());
    std::vector<llvm::Type*> types;
    for (llvm::Value*& argument : arguments) {
        llvm::Type* type = argument->getType();
        if (type->isFloatingPointTy()) type = word;
        if (type->isPointerTy()) type = word->getPointerTo(type->getPointerAddressSpace());
        argument = b.CreateBitCast(argument, types.emplace_back(type));
    }
    const std::string name = call.getCalledFunction()->getName().str() + "i";
    llvm::FunctionType* signature = llvm::FunctionType::get(call.getType(), types, false);
    llvm::CallInst* made = b.CreateCall(call.getModule()->getOrInsertFunction(name, signature), arguments);
    made->setCallingConv(call.getCallingConv());
    return made;
}

// The translator gets that of an unsigned product wrong.
llvm::Value* check_overflow(llvm::IRBuilder<>& b, llvm::WithOverflowInst& call) {
    llvm::Value *x = call.getLHS(), *y = call.getRHS(), *result = b.CreateBinOp(call.getBinaryOp(), x, y);
    llvm::Value *zero = llvm::ConstantInt::get(x->getType(), 0), *overflows = nullptr;
    const auto less = call.isSigned() ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT;
    if (call.getBinaryOp() == llvm::Instruction::Mul) {
        // Dividing the least number by -1 overflows too, so there the sign tells.
        llvm::Value* negates = call.isSigned() ? b.CreateIsNull(b.CreateNot(x)) : b.getFalse();
        llvm::Value* divisor =
            b.CreateSelect(b.CreateOr(negates, b.CreateIsNull(x)), llvm::ConstantInt::get(x->getType(), 1), x);
        llvm::Value* quotient = call.isSigned() ? b.CreateSDiv(result, divisor) : b.CreateUDiv(result, divisor);
        overflows = b.CreateSelect(negates, b.CreateICmpSLT(b.CreateAnd(result, y), zero),
                                   b.CreateAnd(b.CreateIsNotNull(x), b.CreateICmpNE(quotient, y)));
    } else {
        const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
        overflows = b.CreateXor(b.CreateICmp(less, adds ? result : x, adds ? x : result), b.CreateICmp(less, y, zero));
    }
    return b.CreateInsertValue(b.CreateInsertValue(llvm::UndefValue::get(call.getType()), result, 0), overflows, 1);
}

void replace_troublesome_calls(llvm::Function& callee) {
    const bool exchanges_floats = callee.isDeclaration() && callee.getName().contains("atomic_compare_exchange_") &&
                                  callee.arg_size() > 2 && callee.getArg(2)->getType()->isFloatingPointTy();
    for (llvm::User* user : llvm::make_early_inc_range(callee.users())) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(user);
        auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(user);
        if (!call || (!exchanges_floats && !checked)) return;
        llvm::IRBuilder<> b(call);
        call->replaceAllUsesWith(checked ? check_overflow(b, *checked) : exchange_bits(b, *call));
        call->eraseFromParent();
    }
    if (callee.isDeclaration()) callee.eraseFromParent();
}

std::string to_spirv(llvm::Module& module, std::string& log) {
    // C99 leaves an inline function's definition to another file. OpenCL programs expect this one to serve.
    for (llvm::Function& function : module) {
        if (function.hasAvailableExternallyLinkage()) function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
    for (llvm::Function& function : llvm::make_early_inc_range(module)) replace_troublesome_calls(function);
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
    BoundedAction action(&context);
    return clang.ExecuteAction(action) ? to_spirv(*action.takeModule(), log) : "";
}

}  // namespace heddle::opencl_c
