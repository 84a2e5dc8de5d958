// The layout of every message. The core includes this file, and the build turns it into TypeScript.
//
// A field is its name and its form, which is one of forms.h or an earlier record. Fields follow
// each other in this order. A RECORD lays out a type that the core has; a MESSAGE defines its own.
// The command ISONNX_RUN takes a RunRequest and gives a RunReply, and so on.

// clang-format off
RECORD(Options, SessionOptions,
  FIELD(numerics, Flag) FIELD(seed, Halves) FIELD(optimize, Flag)
  FIELD(disabled_passes, List<Text>) FIELD(threads, Number) FIELD(providers, List<Text>)
  FIELD(instruction_set, Text) FIELD(free_dimensions, Table<Number>) FIELD(memory_limit, Limit)
  FIELD(poison_freed_memory, Flag))

RECORD(DeclaredType, ValueType,
  FIELD(kind, Number) FIELD(optional, Flag) FIELD(element, Number) FIELD(key, Number))
RECORD(DeclaredSize, Dimension, FIELD(size, Number) FIELD(name, Text))
RECORD(Declared, ValueInfo,
  FIELD(name, Text) FIELD(type, DeclaredType) FIELD(shape, List<DeclaredSize>))

RECORD(Pass, PassReport, FIELD(pass, Text) FIELD(rewrites, Number))
RECORD(Place, NodePlacement,
  FIELD(op_type, Text) FIELD(name, Text) FIELD(provider, Text) FIELD(computes_floats, Flag))
RECORD(Report, SessionReport,
  FIELD(provider, Text) FIELD(skipped_providers, List<Text>) FIELD(instruction_set, Text)
  FIELD(threads, Number) FIELD(passes, List<Pass>) FIELD(placement, List<Place>)
  FIELD(batch_dependent_nodes, List<Text>) FIELD(operator_counts, Table<Number>)
  FIELD(opsets, Table<Number>) FIELD(skipped_instruction_sets, List<Text>)
  FIELD(advice, List<Text>))

MESSAGE(LoadRequest, FIELD(options, Options) FIELD(model, Source) FIELD(receipts, Optional<Flag>))
MESSAGE(LoadReply,
  FIELD(inputs, List<Declared>) FIELD(outputs, List<Declared>) FIELD(report, Report)
  FIELD(inputs_with_defaults, List<Text>))

RECORD(Reference, CacheReference, FIELD(input, Text) FIELD(output, Text))
RECORD(Growth, CacheGrowth,
  FIELD(output, Text) FIELD(shape, Sizes) FIELD(parent, Text) FIELD(rows, Array))
RECORD(Timing, NodeTime,
  FIELD(op_type, Text) FIELD(name, Text) FIELD(output_shape, Sizes) FIELD(seconds, Number)
  FIELD(start_seconds, Number) FIELD(operations, Number) FIELD(bytes, Number))
MESSAGE(RunRequest,
  FIELD(outputs, List<Text>) FIELD(profiles, Flag) FIELD(inputs, Values)
  FIELD(caches, List<Reference>) FIELD(seed, Optional<Halves>) FIELD(number, Optional<Number>)
  FIELD(milliseconds, Optional<Number>))
MESSAGE(RunReply, FIELD(caches, List<Growth>) FIELD(outputs, Values) FIELD(profile, List<Timing>))

MESSAGE(UnloadRequest, )
MESSAGE(UnloadReply, )

MESSAGE(OptimizeRequest, FIELD(options, Options) FIELD(model, Bytes))
MESSAGE(OptimizeReply, FIELD(model, OwnBytes))

MESSAGE(ConvertToIntegerRequest, FIELD(options, Options) FIELD(model, Bytes))
MESSAGE(ConvertToIntegerReply, FIELD(model, OwnBytes))

MESSAGE(FingerprintRequest, FIELD(values, Values))
MESSAGE(FingerprintReply, FIELD(fingerprint, Text))

MESSAGE(InstructionSetsRequest, )
MESSAGE(InstructionSetsReply, FIELD(names, List<Text>))

MESSAGE(RunWithReceiptRequest,
  FIELD(options, Options) FIELD(model, Source) FIELD(hash_values, Flag) FIELD(inputs, Values))
MESSAGE(RunWithReceiptReply, FIELD(receipt, Text) FIELD(outputs, Values))

RECORD(Disagreement, Difference, FIELD(part, Text) FIELD(name, Text) FIELD(message, Text))
MESSAGE(VerifyReceiptRequest,
  FIELD(options, Options) FIELD(model, Source) FIELD(receipt, Text) FIELD(inputs, Values)
  FIELD(outputs, Values))
MESSAGE(VerifyReceiptReply, FIELD(differences, List<Disagreement>))

// The same two, with the context's model.
MESSAGE(RecordRunRequest,
  FIELD(hash_values, Flag) FIELD(inputs, Values) FIELD(seed, Optional<Halves>))
MESSAGE(RecordRunReply, FIELD(receipt, Text) FIELD(outputs, Values))

MESSAGE(CheckRunRequest, FIELD(receipt, Text) FIELD(inputs, Values) FIELD(outputs, Values))
MESSAGE(CheckRunReply, FIELD(differences, List<Disagreement>))

MESSAGE(RandomInputRequest,
  FIELD(name, Text) FIELD(type, Element) FIELD(shape, Sizes) FIELD(seed, Halves))
MESSAGE(RandomInputReply, FIELD(tensor, Array))

// The rest serve the `isonnx` command, and may change.

RECORD(OutlineNode, ModelOutline::Node,
  FIELD(op_type, Text) FIELD(name, Text) FIELD(outputs, List<Text>))
MESSAGE(OutlineModelRequest, FIELD(model, Bytes))
RECORD(OutlineModelReply, ModelOutline,
  FIELD(producer, Text) FIELD(ir_version, Number) FIELD(opsets, Table<Number>)
  FIELD(inputs, List<Declared>) FIELD(outputs, List<Declared>) FIELD(operator_counts, Table<Number>)
  FIELD(parameters, Number) FIELD(external_bytes, Table<Number>) FIELD(nodes, List<OutlineNode>))

RECORD(Finding, NonFinite,
  FIELD(op_type, Text) FIELD(node, Text) FIELD(name, Text) FIELD(shape, Sizes)
  FIELD(index, Number) FIELD(element, Number) FIELD(count, Number))
MESSAGE(FindNonFiniteRequest, FIELD(options, Options) FIELD(model, Source) FIELD(inputs, Values))
MESSAGE(FindNonFiniteReply, FIELD(findings, List<Finding>))

MESSAGE(ExposeValuesRequest, FIELD(options, Options) FIELD(model, Bytes))
MESSAGE(ExposeValuesReply, FIELD(model, OwnBytes))

MESSAGE(ParseTensorRequest, FIELD(file, Bytes))
MESSAGE(ParseTensorReply, FIELD(name, Text) FIELD(tensor, Array))

MESSAGE(CastRequest, FIELD(tensor, Array) FIELD(type, Element))
MESSAGE(CastReply, FIELD(tensor, Array))
// clang-format on
