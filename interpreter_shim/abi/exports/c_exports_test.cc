#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "gmock/gmock.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;

// As a delegate finds them: through the dynamic linker.
template <typename Function>
Function* Import(const char* name) {
  void* symbol = dlsym(RTLD_DEFAULT, name);
  EXPECT_NE(symbol, nullptr) << name;
  return reinterpret_cast<Function*>(symbol);
}

TEST(CExportsTest, ArraysAreCopiedAndCompared) {
  auto* copy_of = Import<TfLiteIntArray*(const TfLiteIntArray*)>("TfLiteIntArrayCopy");
  auto* equal = Import<int(const TfLiteIntArray*, const TfLiteIntArray*)>("TfLiteIntArrayEqual");
  const auto original = MakeIntArray({3, 1, 4});
  const MallocPtr<TfLiteIntArray> copy(copy_of(original.get()));
  EXPECT_THAT(ToVector(copy.get()), ElementsAre(3, 1, 4));
  EXPECT_EQ(equal(original.get(), copy.get()), 1);
  EXPECT_EQ(equal(original.get(), MakeIntArray({3, 1}).get()), 0);
  EXPECT_EQ(equal(original.get(), nullptr), 0);
  EXPECT_EQ(copy_of(nullptr), nullptr);
  EXPECT_EQ(Import<TfLiteIntArray*(int)>("TfLiteIntArrayCreate")(-1), nullptr);
  EXPECT_EQ(Import<int(int)>("TfLiteFloatArrayGetSizeInBytes")(3), 16);
}

TEST(CExportsTest, OnlyHeapTensorsGrowAndTheyKeepTheirContents) {
  auto* grow = Import<TfLiteStatus(size_t, TfLiteTensor*)>("TfLiteTensorRealloc");
  TfLiteTensor tensor = {};
  tensor.allocation_type = kTfLiteArenaRw;
  EXPECT_EQ(grow(4, &tensor), kTfLiteOk);
  EXPECT_EQ(tensor.data.raw, nullptr);

  tensor.allocation_type = kTfLiteDynamic;
  ASSERT_EQ(grow(4, &tensor), kTfLiteOk);
  std::memcpy(tensor.data.raw, "abc", 4);
  ASSERT_EQ(grow(4096, &tensor), kTfLiteOk);
  EXPECT_EQ(tensor.bytes, 4096);
  EXPECT_STREQ(tensor.data.raw, "abc");
  Import<void(TfLiteTensor*)>("TfLiteTensorFree")(&tensor);
  EXPECT_EQ(tensor.data.raw, nullptr);
}

TEST(CExportsTest, ACloneOwnsItsOwnParts) {
  auto* free_tensor = Import<void(TfLiteTensor*)>("TfLiteTensorFree");
  const auto dims = MakeIntArray({4});
  const auto indices = MakeIntArray({1, 3});
  TfLiteAffineQuantization affine = {nullptr, indices.get(), 2};
  TfLiteDimensionMetadata level = {kTfLiteDimSparseCSR, 0, dims.get(), indices.get()};
  TfLiteSparsity sparsity = {dims.get(), nullptr, &level, 1};
  char data[] = "abc";
  TfLiteTensor source = {};
  source.data.raw = data;
  source.bytes = sizeof(data);
  source.dims = dims.get();
  source.quantization = {kTfLiteAffineQuantization, &affine};
  source.sparsity = &sparsity;
  for (const TfLiteAllocationType type : {kTfLiteDynamic, kTfLiteMmapRo}) {
    source.allocation_type = type;
    TfLiteTensor clone = Import<TfLiteTensor(TfLiteTensor)>("TfLiteTensorClone")(source);
    EXPECT_STREQ(clone.data.raw, "abc");
    EXPECT_EQ(clone.data.raw == data, type == kTfLiteMmapRo);
    EXPECT_THAT(ToVector(clone.dims), ElementsAre(4));
    EXPECT_THAT(ToVector(clone.sparsity->dim_metadata[0].array_indices), ElementsAre(1, 3));
    free_tensor(&clone);  // Would crash on a part that the source keeps on the stack.
  }
  TfLiteQuantization copy = Import<TfLiteQuantization(const TfLiteQuantization&)>(
      "_Z23TfLiteQuantizationCloneRK18TfLiteQuantization")(source.quantization);
  const auto& copied = *static_cast<TfLiteAffineQuantization*>(copy.params);
  EXPECT_NE(copied.zero_point, affine.zero_point);
  EXPECT_THAT(ToVector(copied.zero_point), ElementsAre(1, 3));
  EXPECT_EQ(copied.quantized_dimension, 2);
  Import<void(TfLiteQuantization*)>("TfLiteQuantizationFree")(&copy);
}

TEST(CExportsTest, AGivenAllocatorGetsBackEveryByteThatItLent) {
  size_t lent = 0;
  struct {
    void* data;
    void* (*allocate)(void*, size_t, size_t);
    void* reallocate;
    void (*deallocate)(void*, void*, size_t, size_t);
  } allocator = {&lent,
                 [](void* count, size_t bytes, size_t) {
                   *static_cast<size_t*>(count) += bytes;
                   return std::malloc(bytes);
                 },
                 nullptr,
                 [](void* count, void* block, size_t bytes, size_t) {
                   *static_cast<size_t*>(count) -= bytes;
                   std::free(block);
                 }};
  TfLiteTensor tensor = {};
  tensor.allocation_type = kTfLiteDynamic;
  auto* grow =
      Import<TfLiteStatus(size_t, TfLiteTensor*, void*)>("TfLiteTensorReallocWithAllocator");
  auto* resize = Import<TfLiteStatus(size_t, TfLiteTensor*, bool, void*)>(
      "TfLiteTensorResizeMaybeCopyWithAllocator");
  ASSERT_EQ(grow(100, &tensor, &allocator), kTfLiteOk);
  std::memcpy(tensor.data.raw, "abc", 4);
  ASSERT_EQ(resize(4, &tensor, true, &allocator), kTfLiteOk);
  EXPECT_STREQ(tensor.data.raw, "abc");
  EXPECT_EQ(lent, 4 + 16);
  Import<void(TfLiteTensor*, void*)>("TfLiteTensorDataFreeWithAllocator")(&tensor, &allocator);
  EXPECT_EQ(lent, 0);
}

TEST(CExportsTest, AnAllocationTypeMakesItsPromises) {
  TfLiteTensor folded = {};
  folded.allocation_type = kTfLitePersistentRo;
  const auto ask = [&](const char* name) {
    return Import<int(const TfLiteTensor*)>(name)(&folded);
  };
  EXPECT_EQ(ask("TfLiteTensorGetAllocationStrategy"), 4);      // From malloc.
  EXPECT_EQ(ask("TfLiteTensorGetBufferAddressStability"), 2);  // For one run.
  EXPECT_EQ(ask("TfLiteTensorGetDataStability"), 2);
  EXPECT_EQ(ask("TfLiteTensorGetDataKnownStep"), 2);  // In `prepare`.
  EXPECT_EQ(ask("TfLiteTensorGetShapeKnownStep"), 2);
}

TEST(CExportsTest, NamesAndConstants) {
  auto* name_of = Import<const char*(TfLiteType)>("TfLiteTypeGetName");
  EXPECT_STREQ(name_of(kTfLiteInt8), "INT8");
  EXPECT_STREQ(name_of(kTfLiteBFloat16), "BFLOAT16");
  EXPECT_STREQ(name_of(static_cast<TfLiteType>(99)), "Unknown type");
  EXPECT_EQ(Import<void*()>("TfLiteKernelInitFailed")(), KernelInitFailed());
  EXPECT_EQ(Import<TfLiteDelegate()>("TfLiteDelegateCreate")().Prepare, nullptr);
}

}  // namespace
}  // namespace delcheck
