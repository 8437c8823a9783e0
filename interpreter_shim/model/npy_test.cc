#include "interpreter_shim/model/npy.h"

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

Bytes NpyFile(const std::string& header, const Bytes& data) {
  Bytes file = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<uint8_t>(header.size()), 0};
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

TEST(Npy, ReadsWhatItWrites) {
  for (const Array& array :
       {MakeArray(kTfLiteFloat16, {2, 1}, {1.5, -2}), MakeArray(kTfLiteBool, {}, {1}),
        MakeArray(kTfLiteInt64, {3, 0}, {})}) {
    ASSERT_OK_AND_ASSIGN(const Bytes file, SerializeNpy(array));
    EXPECT_EQ((file.size() - array.bytes.size()) % 64, 0);
    EXPECT_EQ(ParseNpy(file).value(), array);
  }
  EXPECT_EQ(ErrorOf(SerializeNpy(MakeArray(kTfLiteInt4, {1}, {1}))), "NumPy has no type int4");
}

TEST(Npy, KeepsBfloat16AsTwoRawBytes) {
  const Array array = MakeArray(kTfLiteBFloat16, {2}, {1, -2});
  const Bytes file = SerializeNpy(array).value();
  EXPECT_THAT(std::string(file.begin(), file.end()), testing::HasSubstr("'descr': '<V2'"));
  EXPECT_EQ(Bytes(file.end() - 4, file.end()), (Bytes{0x80, 0x3F, 0x00, 0xC0}));
  EXPECT_EQ(ParseNpy(file).value(), array);
}

TEST(Npy, ReadsOtherWritersHeaders) {
  const Bytes file =
      NpyFile(R"({"shape":(2L,2L),"fortran_order":True,"descr":">i2"})", {0, 1, 0, 3, 0, 2, 1, 0});
  EXPECT_EQ(ParseNpy(file).value(), MakeArray(kTfLiteInt16, {2, 2}, {1, 2, 3, 256}));
}

TEST(Npy, RefusesAnEmptyArrayWhoseStridesWouldOverflow) {
  const Bytes file = NpyFile(
      "{'descr':'<f4','fortran_order':False,'shape':(0,2000000000,2000000000,2000000000)}", {});
  EXPECT_THAT(ErrorOf(ParseNpy(file)), HasSubstr("too many"));
}

TEST(Npy, NamesWhatIsWrong) {
  const auto error = [](const char* type, const char* shape) {
    return ErrorOf(ParseNpy(NpyFile(
        absl::StrCat("{'descr': ", type, ", 'fortran_order': False, 'shape': ", shape, "}"), {0})));
  };
  EXPECT_THAT(error("'<f4'", "(2,)"), HasSubstr("holds 1 bytes of data, but float32 2 takes 8"));
  EXPECT_THAT(error("'|O'", "()"), HasSubstr("type '|O' is not supported"));
  EXPECT_THAT(error("[('a', '<f4')]", "()"), HasSubstr("structured"));
  EXPECT_THAT(error("'|u1'", "(-1,)"), HasSubstr("bad shape"));
  EXPECT_THAT(error("'|u1'", "(99999, 99999, 99999, 99999)"), HasSubstr("too many"));
  EXPECT_THAT(ErrorOf(ParseNpy({'P', 'K', 3, 4})), HasSubstr(".npz"));

  const Bytes whole = SerializeNpy(MakeArray(kTfLiteInt8, {2}, {1, 2})).value();
  for (auto end = whole.begin(); end != whole.end(); ++end)
    EXPECT_FALSE(ParseNpy({whole.begin(), end}).ok());
}

TEST(Npy, AgreesWithNumPy) {
  SKIP_WITHOUT_LITERT();
  const ScratchDir dir;
  ASSERT_OK(WriteFile(dir / "save.py", std::string(R"(
import os
import numpy as np
os.chdir(os.path.dirname(__file__))
a = np.arange(12, dtype=np.float32).reshape(2, 3, 2)
np.save("plain", a)
np.save("fortran", np.asfortranarray(a))
np.save("big", a.astype(">f4"))
for version in 2, 3:
    with open(f"version{version}.npy", "wb") as file:
        np.lib.format.write_array(file, a, version=(version, 0))
np.save("vector", np.array([-1, 2], np.int8))
np.save("scalar", np.float16(0.5))
)")));
  ASSERT_EQ(RunProgram({LiteRtPython(), dir / "save.py"}).status, 0);

  const Array counting =
      MakeArray(kTfLiteFloat32, {2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  for (const std::string name : {"plain", "fortran", "big", "version2", "version3"}) {
    EXPECT_EQ(ReadNpy(dir / (name + ".npy")).value(), counting) << name;
  }
  EXPECT_EQ(SerializeNpy(counting), ReadFile(dir / "plain.npy"));
  EXPECT_EQ(SerializeNpy(MakeArray(kTfLiteInt8, {2}, {-1, 2})), ReadFile(dir / "vector.npy"));
  EXPECT_EQ(SerializeNpy(MakeArray(kTfLiteFloat16, {}, {0.5})), ReadFile(dir / "scalar.npy"));
}

}  // namespace
}  // namespace delcheck
