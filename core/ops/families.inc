// Each name stands for a function NAME_operators() that returns its source file's table.

// Control
ISONNX_FAMILY(control_flow)

// Elementwise

// Reductions, normalizations and pooling

// Products

// Quantization

// Shapes and data movement
ISONNX_FAMILY(generate)
ISONNX_FAMILY(pad)
ISONNX_FAMILY(rearrange)
ISONNX_FAMILY(reshape)
ISONNX_FAMILY(slice)

// Indexing and sampling
ISONNX_FAMILY(gather)
ISONNX_FAMILY(resize)

// Sequences

// Recurrent networks, attention and linear algebra

// Signals and random numbers

// Text

// Traditional machine learning

// Made by the optimizer
