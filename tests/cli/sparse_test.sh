# What tsi refuses of sparse tensors, where PyTorch has an answer.
cat > refused.py <<'END'
import torch

def returned(x: torch.Tensor):
    return x.to_sparse()

def printed(x: torch.Tensor):
    print(x.to_sparse())

def unknown(x: torch.Tensor):
    return x.to_sparse().softmax(0)

def squared(x: torch.Tensor):
    return torch.sparse.mm(x.to_sparse(), x.to_sparse()).to_dense()

def as_dense(x: torch.Tensor):
    return torch.exp(x.to_sparse())

def outside(x: torch.Tensor):
    return torch.sparse_coo_tensor(torch.tensor([[0], [2]]), x[0, :1], (2, 2)).to_dense()
END
for case in 'returned:cannot be a result' 'printed:cannot be printed' "unknown:'softmax' of a sparse tensor" \
    'squared:Sparse' 'as_dense:Sparse' 'outside:lie outside its shape'; do
    tsi run refused.py --entry "${case%%:*}" x='[[1.0, 0.0], [0.0, 2.0]]' > output 2> stderr
    holds test $? != 0 -a ! -s output
    says "${case#*:}"
done
cp refused.py refused.ts
refuses 'a sparse tensor cannot be a result' tsi run refused.ts --entry returned x='[1.0]'
