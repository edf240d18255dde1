# The dense references are computed here, and not in the product.
target_compile_options(${name} PRIVATE -O1)
