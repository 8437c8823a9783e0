#include "interpreter_shim/model/sparsity.h"

#include <memory>

#include "gmock/gmock.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Tensor Matrix() {
  Tensor tensor;
  tensor.type = kTfLiteUInt8;
  tensor.shape = {4, 4};
  tensor.data = std::make_shared<const Bytes>(Bytes{1, 0, 2, 3,  //
                                                    0, 4, 0, 0,  //
                                                    0, 0, 0, 0,  //
                                                    0, 0, 0, 6});
  return tensor;
}

absl::StatusOr<Bytes> Dense(const Tensor& sparse) {
  return Densify(sparse, *sparse.sparsity, sparse.data.data(), sparse.data.size());
}

TEST(Sparsity, CompressesRows) {
  const Tensor sparse = Sparsify(Matrix(), {});
  EXPECT_THAT(sparse.data.Copy(), ElementsAre(1, 2, 3, 4, 6));
  EXPECT_THAT(sparse.sparsity->dimensions[1].segments, ElementsAre(0, 3, 4, 4, 5));
  EXPECT_THAT(sparse.sparsity->dimensions[1].indices, ElementsAre(0, 2, 3, 1, 3));
}

TEST(Sparsity, KeepsWholeBlocks) {
  const Tensor sparse = Sparsify(Matrix(), {2, 2});
  EXPECT_THAT(sparse.data.Copy(), ElementsAre(1, 0, 0, 4, 2, 3, 0, 0, 0, 0, 0, 6));
  EXPECT_THAT(sparse.sparsity->block_map, ElementsAre(0, 1));
  EXPECT_THAT(sparse.sparsity->dimensions[1].indices, ElementsAre(0, 1, 1));
}

TEST(Sparsity, DensifyUndoesSparsify) {
  for (const Shape& block : {Shape{}, Shape{1, 4}, Shape{2, 1}, Shape{2, 2}, Shape{4, 4}}) {
    ASSERT_OK_AND_ASSIGN(const Bytes dense, Dense(Sparsify(Matrix(), block)));
    EXPECT_EQ(dense, Matrix().data.Copy()) << ShapeText(block);
  }
}

TEST(Sparsity, FollowsTheTraversalOrder) {
  Tensor by_columns = Matrix();
  by_columns.data = std::make_shared<const Bytes>(Bytes{1, 4, 2, 3, 6});
  by_columns.sparsity = {{1, 0}, {}, {{false, 4}, {true, 0, {0, 1, 2, 3, 5}, {0, 1, 0, 0, 3}}}};
  ASSERT_OK_AND_ASSIGN(const Bytes dense, Dense(by_columns));
  EXPECT_EQ(dense, Matrix().data.Copy());
}

TEST(Sparsity, RefusesWhatDoesNotFit) {
  const auto error_after = [](void (*damage)(Sparsity&)) {
    Tensor sparse = Sparsify(Matrix(), {1, 2});
    damage(*sparse.sparsity);
    return ErrorOf(Dense(sparse));
  };
  EXPECT_THAT(error_after([](Sparsity& s) { s.traversal_order[0] = 1; }), HasSubstr("once"));
  EXPECT_THAT(error_after([](Sparsity& s) { s.block_map[0] = 2; }), HasSubstr("divide"));
  EXPECT_THAT(error_after([](Sparsity& s) { s.dimensions[2].dense_size = 0; }),
              HasSubstr("divide"));
  EXPECT_THAT(error_after([](Sparsity& s) { s.dimensions[1].indices[0] = 2; }), HasSubstr("fit"));
  EXPECT_THAT(error_after([](Sparsity& s) { s.dimensions[1].segments[1] = 9; }), HasSubstr("fit"));

  const Tensor sparse = Sparsify(Matrix(), {});
  EXPECT_THAT(ErrorOf(Densify(sparse, *sparse.sparsity, sparse.data.data(), 4)),
              HasSubstr("more elements than are stored"));
}

}  // namespace
}  // namespace delcheck
