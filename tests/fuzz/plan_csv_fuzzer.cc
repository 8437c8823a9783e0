// A table of buffers, read, planned and written again.
#include "interpreter_shim/memory/buffer_table.h"
#include "interpreter_shim/memory/strategies.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto table = delcheck::ParseBufferTable({data, data + size});
  if (!table.ok()) return 0;
  const delcheck::OffsetAssignment plan = delcheck::AssignOffsetsToTensors(
      table->records, delcheck::MemoryStrategy::kGreedyBySize, /*alignment=*/1);
  delcheck::Insist(plan.offsets.size() == table->rows.size(), "every row gets an offset");
  delcheck::RenderPlanCsv(*table, plan.offsets);
  return 0;
}
