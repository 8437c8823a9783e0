#include <dlfcn.h>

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
