// Each name stands for a function NAME_operators() that returns its source file's table.

// Control
ISONNX_FAMILY(control_flow)

// Elementwise
ISONNX_FAMILY(cast)
ISONNX_FAMILY(elementwise)

// Reductions, normalizations and pooling
ISONNX_FAMILY(axis_normalization)
ISONNX_FAMILY(cumulative)
ISONNX_FAMILY(extreme_position)
ISONNX_FAMILY(loss)
ISONNX_FAMILY(pooling)
ISONNX_FAMILY(reduce)
ISONNX_FAMILY(row_normalization)
ISONNX_FAMILY(softmax)

// Products
ISONNX_FAMILY(matmul)
ISONNX_FAMILY(conv)
ISONNX_FAMILY(deform_conv)

// Quantization
ISONNX_FAMILY(quantize)
ISONNX_FAMILY(integer_matmul)
ISONNX_FAMILY(integer_conv)
ISONNX_FAMILY(scaled_matmul)
ISONNX_FAMILY(block_matmul)
ISONNX_FAMILY(gather_blocks)
ISONNX_FAMILY(qlinear)

// Shapes and data movement
ISONNX_FAMILY(generate)
ISONNX_FAMILY(pad)
ISONNX_FAMILY(rearrange)
ISONNX_FAMILY(reshape)
ISONNX_FAMILY(slice)

// Indexing and sampling
ISONNX_FAMILY(col2im)
ISONNX_FAMILY(gather)
ISONNX_FAMILY(grid_sample)
ISONNX_FAMILY(non_max_suppression)
ISONNX_FAMILY(resize)
ISONNX_FAMILY(roi)
ISONNX_FAMILY(scatter)
ISONNX_FAMILY(search)
ISONNX_FAMILY(top_k)

// Sequences
ISONNX_FAMILY(causal_conv)
ISONNX_FAMILY(sequence)

// Recurrent networks, attention and linear algebra
ISONNX_FAMILY(attention)
ISONNX_FAMILY(det)
ISONNX_FAMILY(einsum)
ISONNX_FAMILY(fused_normalization)
ISONNX_FAMILY(gelu)
ISONNX_FAMILY(group_query)
ISONNX_FAMILY(multi_head)
ISONNX_FAMILY(recurrent)
ISONNX_FAMILY(rotary)

// Signals and random numbers
ISONNX_FAMILY(dft)
ISONNX_FAMILY(filters)
ISONNX_FAMILY(random)

// Text
ISONNX_FAMILY(strings)
ISONNX_FAMILY(tf_idf)

// Traditional machine learning
ISONNX_FAMILY(encoders)
ISONNX_FAMILY(features)
ISONNX_FAMILY(linear)
ISONNX_FAMILY(svm)
ISONNX_FAMILY(tree_ensemble)

// Made by the optimizer
ISONNX_FAMILY(row_group)
ISONNX_FAMILY(softmax_product)
