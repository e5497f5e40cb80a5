/* blas.cu: fits a product over many lanes to one call of cuBLAS. In order of preference:
 *   one operand is shared: one product over all the other's rows, which are packed first if they are scattered
 *   all matrices are alike and evenly spaced: a strided batch
 *   they are large and aligned: a batch of pointers, in groups by shape
 * In the first case cuBLAS adds a row of bias and a residual itself. Any other bias is copied into the result first. */
#include "cuda/blas.cuh"
#include "cuda/gemm.cuh"
#include "cuda/kernels.cuh"
#include "cuda/table_builder.cuh"

namespace
{

/* In multiplications for the largest matrix. Below these, one launch of our own kernel costs less than preparing. */
constexpr double SMALLEST_PRODUCT = 512, SMALLEST_GROUPED_PRODUCT = 1 << 16;
/* In multiplications for all lanes. Below this, our own kernel takes less time than packing rows for cuBLAS would. */
constexpr double SMALLEST_PACKED_PRODUCT = 1 << 23;
/* With this many each, products that share their left matrix are not worth transposing into one. */
constexpr int64_t COLUMNS_WORTH_A_PRODUCT = 32;

/* The addresses of an operand's rows or matrices, through all lanes. */
struct Spacing {
    char *first = nullptr;
    int64_t count = 0, step = 0; /* In bytes. */
    bool is_even = true;

    /* Takes the positions in the first `rank` dimensions. */
    Spacing(const Operand &operand, int lanes, int rank)
    {
        for (int lane = 0; lane < (operand.shape_step ? lanes : lesser(lanes, 2)); lane++)
            add_lane(operand, lane, rank);
        if (operand.shape_step || lanes <= 2) return;
        int64_t each = count / 2;
        count = each * lanes;
        for (int lane = 2; operand.lanes && each > 0 && is_even && lane < lanes; lane++)
            is_even = operand.lanes[lane] - first == int_mul(lane * each, step);
    }

  private:
    /* The position after the first `before` is `distance` bytes from the first. */
    void expect(int64_t before, int64_t distance)
    {
        if (!has_step) step = distance;
        has_step = true;
        is_even &= distance >= 0 && distance == int_mul(before, step);
    }

    void add_lane(const Operand &operand, int lane, int rank)
    {
        const int64_t *sizes = operand_sizes(&operand, lane), *strides = operand_strides(&operand, lane);
        if (product_of(sizes, rank) == 0) return;
        if (count == 0)
            first = operand_data(&operand, lane);
        else
            expect(count, reinterpret_cast<intptr_t>(operand_data(&operand, lane)) - reinterpret_cast<intptr_t>(first));
        int64_t within = 1;
        for (int d = rank - 1; d >= 0; d--) {
            if (sizes[d] > 1) expect(within, strides[d] * (int64_t)dtype_size(operand.dtype));
            within *= sizes[d];
        }
        count += within;
    }

    bool has_step = false;
};

/* Writes another operand's shapes anew, in host memory of its own. */
class Reshaped
{
  public:
    Operand operand;

    /* With its last two dimensions swapped. */
    bool transpose(const Operand &original, int lanes, Error *err)
    {
        if (!copy_shapes(original, lanes, err)) return false;
        for (int pair = 0; pair < 2 * shape_count; pair++) {
            int64_t *last_two = &shapes[(size_t)(pair + 1) * operand.rank - 2], kept = last_two[0];
            last_two[0] = last_two[1];
            last_two[1] = kept;
        }
        return true;
    }

  protected:
    HostArray<int64_t> shapes;
    int shape_count;

    bool copy_shapes(const Operand &original, int lanes, Error *err)
    {
        size_t words = 2 * original.rank;
        shape_count = original.shape_step == 0 ? 1 : lanes;
        if (!shapes.reserve(words * shape_count, err)) return false;
        for (int lane = 0; lane < shape_count; lane++)
            memcpy(&shapes[lane * words], operand_sizes(&original, lane), words * sizeof(int64_t));
        operand = original;
        operand.shape = shapes.items;
        operand.shape_step = original.shape_step == 0 ? 0 : (int)words;
        operand.derived = nullptr;
        return true;
    }
};

/* Scratch memory for an operand's elements, contiguous and with its lanes back to back. */
class Packed : public Reshaped
{
  public:
    explicit Packed(Gpu *gpu) : memory(gpu)
    {
    }

    bool allocate_like(const Operand &original, int lanes, Error *err)
    {
        if (!copy_shapes(original, lanes, err) || !addresses.reserve(shape_count, err)) return false;
        int64_t total = 0;
        for (int lane = 0; lane < shape_count; lane++)
            total += make_contiguous(lane);
        if (!memory.allocate(operand.shape_step == 0 ? total * lanes : total, err)) return false;
        operand.data = addresses[0] = memory.items;
        operand.step = total;
        operand.lanes = operand.shape_step == 0 ? nullptr : addresses.items;
        operand.resident_starts = nullptr;
        for (int lane = 1; lane < shape_count; lane++)
            addresses[lane] = addresses[lane - 1] + bytes_in(lane - 1);
        return true;
    }

  private:
    Scratch<char> memory;
    HostArray<char *> addresses;

    int64_t bytes_in(int lane) const
    {
        return product_of(operand_sizes(&operand, lane), operand.rank) * (int64_t)dtype_size(operand.dtype);
    }

    /* Returns the lane's bytes. */
    int64_t make_contiguous(int lane)
    {
        int64_t *sizes = &shapes[(size_t)lane * operand.shape_step];
        for (int d = 0; d < operand.rank; d++)
            sizes[operand.rank + d] = product_of(sizes + d + 1, operand.rank - d - 1);
        return bytes_in(lane);
    }
};

class Product
{
  public:
    bool done = false, is_too_small = false;
    const Operand *residual = nullptr; /* May be added on the way, and is then set to NULL. */

    Product(Gpu *gpu, const Launch *launch, Error *err)
        : gpu(gpu), err(err), operands(launch->operands), lanes(launch->count), rank(operands[OUT].rank),
          has_bias(launch->operand_count > BIAS), blas{gpu, operands[OUT].dtype, has_bias, err}
    {
    }

    /* Whether all the products have the same matrix as this operand. */
    bool shares(int operand) const
    {
        Spacing matrices(operands[operand], lanes, rank - 2);
        return matrices.count > 0 && matrices.is_even && matrices.step == 0 && is_alike(operand);
    }

    bool multiply_rows();
    bool multiply_transposed();
    bool multiply_strided();
    bool multiply_grouped();

  private:
    Gpu *gpu;
    Error *err;
    const Operand *operands;
    int lanes, rank;
    bool has_bias;
    Blas blas;

    MatrixShape shape(int operand, int lane) const
    {
        return MatrixShape::of(operands[operand], lane);
    }

    bool is_alike(int operand) const
    {
        for (int lane = 1; operands[operand].shape_step != 0 && lane < lanes; lane++) {
            if (shape(operand, lane) != shape(operand, 0)) return false;
        }
        return true;
    }

    bool copy(const Operand &to, const Operand &from, int count) const
    {
        Operand pair[] = {to, from};
        Launch launch = {count, 2, pair, nullptr, nullptr, 0};
        return gpu_copy(gpu, &launch, err);
    }

    bool start_with_bias(const Operand &out) const
    {
        return !has_bias || copy(out, operands[BIAS], lanes);
    }

    /* Our own kernel adds no residual, and reads a column with a whole warp, which needs it to be contiguous. */
    bool is_worth_packing(int64_t rows) const
    {
        MatrixShape right = shape(RIGHT, 0);
        if (residual || right.row_stride != 1) return true;
        return (double)rows * (double)right.rows * (double)right.columns >= SMALLEST_PACKED_PRODUCT;
    }

    bool stack_rows(const Operand &operand, MatrixShape *stacked, char **data) const;
    bool has_contiguous_rows(const Operand &operand) const;
    bool multiply_with_additions(const Gemm &gemm, char *const data[3], bool *added);
    bool shared_right(Packed &packed, MatrixShape *right, char **data) const;
    char *matrix_at(int operand, int lane, int64_t position) const;
};

bool Product::has_contiguous_rows(const Operand &operand) const
{
    for (int lane = 0; lane < (operand.shape_step ? lanes : 1); lane++) {
        MatrixShape own = MatrixShape::of(operand, lane);
        if (own.rows > 0 && own.columns > 1 && own.column_stride != 1) return false;
    }
    return true;
}

/* Sees all of an operand's rows as one matrix, if cuBLAS could. */
bool Product::stack_rows(const Operand &operand, MatrixShape *stacked, char **data) const
{
    if (!has_contiguous_rows(operand)) return false;
    Spacing rows(operand, lanes, rank - 1);
    *stacked = {rows.count, MatrixShape::of(operand, 0).columns, rows.step / (int64_t)dtype_size(operand.dtype), 1};
    /* Any two rows are evenly spaced, but listed lanes may lie in different blocks, which no matrix may span. */
    if (operand.lanes && rows.count > 1 && stacked->row_stride != stacked->columns) return false;
    *data = rows.first;
    BlasLayout layout;
    return rows.is_even && layout.describe(*stacked) && layout.operation == CUBLAS_OP_N;
}

/* The one right matrix, or a copy if cuBLAS cannot read it. */
bool Product::shared_right(Packed &packed, MatrixShape *right, char **data) const
{
    BlasLayout layout;
    *right = shape(RIGHT, 0);
    *data = Spacing(operands[RIGHT], lanes, rank - 2).first;
    if (layout.describe(*right)) return true;
    int64_t words[] = {right->rows, right->columns, right->row_stride, right->column_stride};
    Operand original = {operands[RIGHT].dtype, 2, *data, 0, nullptr, words, 0, nullptr, nullptr};
    if (!packed.allocate_like(original, 1, err)) return false;
    *right = MatrixShape::of(packed.operand, 0);
    *data = packed.operand.data;
    return copy(packed.operand, original, 1);
}

bool Product::multiply_with_additions(const Gemm &gemm, char *const data[3], bool *added)
{
    Additions additions;
    *added = false;
    if (blas.dtype == DTYPE_FLOAT64) return true;
    if (has_bias) {
        Spacing rows(operands[BIAS], lanes, rank - 1);
        if (!rows.is_even || rows.step != 0 || !has_contiguous_rows(operands[BIAS])) return true;
        additions.row = rows.first;
    }
    MatrixShape stacked;
    char *first;
    if (residual && stack_rows(*residual, &stacked, &first) && additions.layout.describe(stacked))
        additions.matrix = first;
    if (!additions.row && !additions.matrix) return true;
    if (!blas.fused(gemm, data, additions, added)) return false;
    if (*added && additions.matrix) residual = nullptr;
    return true;
}

bool Product::multiply_rows()
{
    Packed packed_out(gpu), packed_left(gpu), packed_right(gpu);
    MatrixShape out, left, right;
    char *data[3];
    bool in_place = stack_rows(operands[OUT], &out, &data[OUT]);
    if (!in_place) {
        if (!packed_out.allocate_like(operands[OUT], lanes, err)) return false;
        if (!stack_rows(packed_out.operand, &out, &data[OUT])) return true;
    }
    if (!stack_rows(operands[LEFT], &left, &data[LEFT])) {
        is_too_small = !is_worth_packing(out.rows);
        if (is_too_small) return true;
        if (!packed_left.allocate_like(operands[LEFT], lanes, err)) return false;
        if (!stack_rows(packed_left.operand, &left, &data[LEFT])) return true;
        if (!copy(packed_left.operand, operands[LEFT], lanes)) return false;
    }
    if (!shared_right(packed_right, &right, &data[RIGHT])) return false;
    Gemm gemm;
    done = gemm.describe(out, left, right);
    if (!done) return true;
    const int64_t steps[3] = {};
    bool added;
    if (!multiply_with_additions(gemm, data, &added)) return false;
    if (!added &&
        !(start_with_bias(in_place ? operands[OUT] : packed_out.operand) && blas.strided(gemm, data, steps, 1)))
        return false;
    return in_place || copy(operands[OUT], packed_out.operand, lanes);
}

/* out^T = right^T left^T, which makes a shared left into a shared right. */
bool Product::multiply_transposed()
{
    static const int origins[] = {OUT, RIGHT, LEFT, BIAS};
    Reshaped reshaped[4];
    Operand transposed[4];
    Launch launch = {lanes, has_bias ? 4 : 3, transposed, nullptr, nullptr, 0};
    for (int i = 0; i < launch.operand_count; i++) {
        if (!reshaped[i].transpose(operands[origins[i]], lanes, err)) return false;
        transposed[i] = reshaped[i].operand;
    }
    Product product(gpu, &launch, err);
    bool succeeded = product.multiply_rows();
    done = product.done;
    is_too_small = product.is_too_small;
    return succeeded;
}

bool Product::multiply_strided()
{
    char *data[3];
    int64_t steps[3], count = 0;
    for (int operand = OUT; operand <= RIGHT; operand++) {
        Spacing matrices(operands[operand], lanes, rank - 2);
        if (!matrices.is_even || !is_alike(operand)) return true;
        data[operand] = matrices.first;
        steps[operand] = matrices.step;
        count = matrices.count;
    }
    Gemm gemm;
    done = count > 0 && count <= INT_MAX && gemm.describe(shape(OUT, 0), shape(LEFT, 0), shape(RIGHT, 0));
    return !done || (start_with_bias(operands[OUT]) && blas.strided(gemm, data, steps, (int)count));
}

/* The matrix at one position, in row-major order, of the leading dimensions. */
char *Product::matrix_at(int operand, int lane, int64_t position) const
{
    const Operand *from = &operands[operand];
    int64_t offset = 0;
    for (int d = rank - 3; d >= 0; d--) {
        offset += position % operand_sizes(from, lane)[d] * operand_strides(from, lane)[d];
        position /= operand_sizes(from, lane)[d];
    }
    return operand_data(from, lane) + offset * (int64_t)dtype_size(from->dtype);
}

bool Product::multiply_grouped()
{
    HostArray<Gemm> gemms;
    HostArray<int> counts;
    HostArray<void *> pointers;
    int64_t total = Spacing(operands[OUT], lanes, rank - 2).count, filled = 0;
    if (total == 0 || total > INT_MAX) return true;
    int64_t length = Blas::array_length(total);
    if (!gemms.reserve(lanes, err) || !counts.reserve(lanes, err) || !pointers.reserve(3 * length, err)) return false;
    memset(pointers.items, 0, 3 * length * sizeof(void *));
    int groups = 0;
    for (int lane = 0; lane < lanes; lane++) {
        int64_t count = product_of(operand_sizes(&operands[OUT], lane), rank - 2);
        if (count == 0) continue;
        if (!gemms[groups].describe(shape(OUT, lane), shape(LEFT, lane), shape(RIGHT, lane))) return true;
        if (groups == 0 || gemms[groups] != gemms[groups - 1]) counts[groups++] = 0;
        counts[groups - 1] += (int)count;
        for (int64_t position = 0; position < count; position++, filled++) {
            for (int operand = OUT; operand <= RIGHT; operand++) {
                char *matrix = matrix_at(operand, lane, position);
                if (!blas.is_aligned(matrix, gemms[groups - 1].layouts[operand])) return true;
                pointers[operand * length + filled] = matrix;
            }
        }
    }
    done = true;
    Scratch<void *> uploaded(gpu);
    return uploaded.upload(pointers.items, 3 * length, err) && start_with_bias(operands[OUT]) &&
           blas.grouped(gemms.items, counts.items, groups, uploaded.items, (int)total);
}

} // namespace

bool blas_matmul(Gpu *gpu, const Launch *launch, const Operand **residual, bool *done, Error *err)
{
    double size = (double)largest_size(launch, OUT, 2) * (double)largest_size(launch, OUT, 1) *
                  (double)largest_size(launch, LEFT, 1);
    *done = false;
    if (!is_real(launch->operands[OUT].dtype) || size < SMALLEST_PRODUCT) return true;
    Product product(gpu, launch, err);
    product.residual = *residual;
    bool shares_right = product.shares(RIGHT), shares_left = !shares_right && product.shares(LEFT), succeeded = true;
    if (shares_right)
        succeeded = product.multiply_rows();
    else if (!shares_left || largest_size(launch, OUT, 1) >= COLUMNS_WORTH_A_PRODUCT)
        succeeded = product.multiply_strided();
    if (succeeded && shares_left && !product.done) succeeded = product.multiply_transposed();
    bool may_group = size >= SMALLEST_GROUPED_PRODUCT && !product.is_too_small;
    if (succeeded && !product.done && may_group) succeeded = product.multiply_grouped();
    *done = product.done;
    *residual = product.residual;
    return succeeded;
}
