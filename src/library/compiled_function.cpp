// Functions and coroutines, and their calls to the host.
#include <exception>
#include <utility>

#include "heddle/detail/frame.h"
#include "inspect/disassemble.h"
#include "library/compiled.h"
#include "library/trace.h"
#include "runtime/scalar_function.h"

namespace heddle::detail {
namespace {

// Machine code has no unwind tables. So what a host function throws waits here while that code returns.
thread_local std::exception_ptr* catcher = nullptr;

class CompiledFunction final : public Compiled {
public:
    CompiledFunction(Recording recording, const CSignature& signature, const Options& options)
        : Compiled({{.name = options.name}, std::move(recording.program)}, options),
          host_functions_(std::move(recording.host_functions)),
          function_(source_.program, signature, options_, name()) {}

    static EntryPoint make(Recording recording, const CSignature& signature, const Options& options) {
        if (options.device) throw Error("only a kernel can run on a device");
        const uint32_t cells = recording.frame.cells;
        const auto made = std::make_shared<CompiledFunction>(std::move(recording), signature, options);
        return {made, made->function_.address(), !made->host_functions_.empty(), cells};
    }

private:
    std::string machine_code() const override { return disassemble(function_.code(), function_.instruction_bytes()); }
    bool has_work_items() const override { return false; }

    const std::vector<std::unique_ptr<HostFunction>> host_functions_;
    const ScalarFunction function_;
};

// All but float and double go in integer registers: float16 is a struct.
Type register_type(Scalar scalar) {
    return scalar == Scalar::none || scalar == Scalar::f32 || scalar == Scalar::f64 ? describe(scalar).type : Type::i64;
}

}  // namespace

void enter_host(uint64_t* cells) noexcept {
    const auto& function = *reinterpret_cast<const HostFunction*>(cells[callee_cell]);
    std::exception_ptr* thrown = std::exchange(catcher, nullptr);
    cells[threw_cell] = 0;
    try {
        function.call(function.callable.get(), cells + first_argument_cell);
    } catch (...) {
        if (thrown == nullptr) std::terminate();
        *thrown = std::current_exception();
        cells[threw_cell] = 1;
    }
    catcher = thrown;
}

void run_catching(Callback run) {
    std::exception_ptr thrown;
    std::exception_ptr* outer = std::exchange(catcher, &thrown);
    run();
    catcher = outer;
    if (thrown) std::rethrow_exception(thrown);
}

EntryPoint compile_function(const Options& options, Scalar result, Callback body, size_t count) {
    return naming(options.name, [&] {
        Recording recording = Trace::record(Trace::Kind::function, options, result, body, count);
        CSignature signature{.result = register_type(result), .frame_cells = recording.frame.cells};
        for (const Input& input : recording.inputs) signature.parameters.push_back(register_type(input.type));
        return CompiledFunction::make(std::move(recording), signature, options);
    });
}

EntryPoint compile_coroutine(const Options& options, Scalar result, Callback body, size_t count) {
    return naming(options.name, [&] {
        Recording recording = Trace::record(Trace::Kind::coroutine, options, result, body, count);
        make_resumable(recording.program, recording.frame);
        return CompiledFunction::make(std::move(recording), {Type::none, {Type::i64}, first_parameter_cell + 1},
                                      options);
    });
}

}  // namespace heddle::detail
