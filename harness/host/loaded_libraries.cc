#include "harness/host/loaded_libraries.h"

#include <link.h>

#include <set>
#include <utility>

namespace delcheck {

std::vector<std::string> NewLibraries() {
  struct Search {
    uint64_t loads = 0;  // How many there had been by the previous call.
    uint64_t loads_now = 0;
    std::set<std::string> told;
    std::vector<std::string> fresh;
  };
  static auto* const search = new Search;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
        search->loads_now = library->dlpi_adds;
        if (search->loads_now == search->loads) return 1;
        if (search->told.insert(library->dlpi_name).second)
          search->fresh.emplace_back(library->dlpi_name);
        return 0;
      },
      nullptr);
  search->loads = search->loads_now;
  return std::exchange(search->fresh, {});
}

}  // namespace delcheck
