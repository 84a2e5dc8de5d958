// Each name stands for a function NAME_operators() that returns its source file's table.

// Control
ISONNX_FAMILY(control_flow)

// Elementwise

// Reductions, normalizations and pooling

// Products

// Quantization

// Shapes and data movement

// Indexing and sampling

// Sequences

// Recurrent networks, attention and linear algebra

// Signals and random numbers

// Text

// Traditional machine learning

// Made by the optimizer
