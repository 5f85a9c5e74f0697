# Which of 1.21's files are compiled together; unity.cmake has the rules.
#
# An edit recompiles its whole batch, so none is much larger than the largest single file. A file is ALONE
# because it is that large, or because it clashes with its neighbours, mostly by a name of its own.

combine(onnxruntime_common ROOT "${ONNXRUNTIME_ROOT}" BATCHES core/ ALONE debug_alloc hardware_core_enumerator)
combine(onnxruntime_framework ROOT "${ONNXRUNTIME_ROOT}"
  BATCHES core/framework/[a-c] core/framework/[d-l] core/framework/[m-r] core/framework/s core/framework/)
combine(onnxruntime_graph ROOT "${ONNXRUNTIME_ROOT}"
  BATCHES core/graph/contrib_ops/[a-c] core/graph/contrib_ops/ core/graph/
  ALONE internal_nhwc_onnx_schemas model op)
if(NOT MSVC)  # There the kernels for newer processors have no flags of their own to keep them apart.
  combine(onnxruntime_mlas ROOT "${ONNXRUNTIME_ROOT}" EXTENSION cpp BATCHES core/mlas/lib/ ALONE activate q4gemm)
endif()
combine(onnxruntime_optimizer ROOT "${ONNXRUNTIME_ROOT}"
  BATCHES core/optimizer/[a-z_]+/ core/optimizer/[a-f] core/optimizer/[g-l] core/optimizer/
  ALONE conv_add_act_fusion gelu_approximation gelu_fusion layer_norm_fusion)
combine(onnxruntime_session ROOT "${ONNXRUNTIME_ROOT}"
  BATCHES core/session/[a-hl] core/session/[Iip] core/session/)
combine(onnxruntime_pybind11_state ROOT "${ONNXRUNTIME_ROOT}" BATCHES python/ ALONE onnxruntime_pybind_state)
if(MSVC)
  set(uses_std dynamicslice)  # Its `using namespace std` makes the `byte` of a later windows.h ambiguous.
endif()
combine(onnxruntime_providers ROOT "${ONNXRUNTIME_ROOT}"
  BATCHES
    "contrib_ops/cpu/(attnlstm|bert|sparse)/"
    contrib_ops/cpu/quantization/
    "contrib_ops/cpu/(transformers|utils)/"
    contrib_ops/cpu/
    "core/providers/cpu/(controlflow|optional|rnn|sequence)/"
    core/providers/cpu/math/
    core/providers/cpu/ml/[a-s]
    core/providers/cpu/ml/
    "core/providers/cpu/(nn|quantization)/"
    core/providers/cpu/tensor/[a-o]
    core/providers/cpu/tensor/[p-s]
    core/providers/cpu/tensor/
    core/
  ALONE
    cast_op cpu_contrib_kernels cpu_execution_provider element_wise_ops reduction_ops
    deep_cpu_attn_lstm greedy_search_parameters isinf matmul_integer quant_gemm ${uses_std})

combine(onnx ROOT "${onnx_SOURCE_DIR}"
  BATCHES onnx/defs/[a-z_]+/old onnx/defs/[a-z_]+/ onnx/
  ALONE tensor_proto_util)
combine(re2 ROOT "${re2_SOURCE_DIR}" BATCHES re2/ util/
  ALONE dfa nfa onepass prefilter)
# Some of protobuf's files leave its macros defined, which the next file would refuse.
set(undefine "#ifdef PROTOBUF_NAMESPACE\n#include <google/protobuf/port_undef.inc>\n#endif\n")
if(MSVC)
  # These include windows.h with all its macros, or ask to be initialized before other files.
  set(apart common io_win32 [a-z_]+[.]pb generated_message_util implicit_weak_message)
  # small_protoc.cmake needs these two.
  combine(libprotobuf ROOT "${protobuf_SOURCE_DIR}/src" AFTER_EACH "${undefine}"
    BATCHES "google/protobuf/(compiler|io|stubs)/" "google/protobuf/[a-z_]+[.]cc"
    ALONE ${apart} descriptor dynamic_message extension_set_heavy)
  combine(libprotoc ROOT "${protobuf_SOURCE_DIR}/src" AFTER_EACH "${undefine}" BATCHES google/protobuf/compiler/cpp/)
endif()
combine(libprotobuf-lite ROOT "${protobuf_SOURCE_DIR}/src" AFTER_EACH "${undefine}" BATCHES google/ ALONE ${apart})
foreach(library base debugging_internal str_format_internal strings strings_internal synchronization time time_zone)
  get_target_property(target absl::${library} ALIASED_TARGET)
  combine(${target} ROOT "${abseil_cpp_SOURCE_DIR}" BATCHES absl/
    ALONE charconv_parse time time_zone_fixed time_zone_posix)
endforeach()
