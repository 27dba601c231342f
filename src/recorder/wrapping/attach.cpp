#include "recorder/wrapping/attach.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "recorder/wrapping/driver.hpp"
#include "recorder/wrapping/mappings.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {
namespace {

std::atomic<bool> is_attached;
const char* attach_failure = nullptr;
Word driver_base = 0;
const char* found_on_the_heap = nullptr;

std::string_view file_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash != nullptr ? slash + 1 : path;
}

struct Symbols {
  std::span<ElfW(Sym)> all;
  const char* names = nullptr;
};

// The GNU hash table holds the count only as the end of its last chain.
std::size_t count_symbols(const std::uint32_t* hashes) {
  const std::uint32_t* buckets = hashes + 4 + (std::size_t{2} * hashes[2]);
  const std::uint32_t* chains = buckets + hashes[0] - hashes[1];
  std::uint32_t last = *std::max_element(buckets, buckets + hashes[0]);
  while (last != 0 && (chains[last] & 1U) == 0) ++last;
  return last + 1;
}

Symbols symbols_of(const link_map& library) {
  Word first = 0;
  Word names = 0;
  std::size_t count = 0;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    const Word address = entry->d_un.d_ptr;  // which the loader has relocated
    if (entry->d_tag == DT_SYMTAB) first = address;
    if (entry->d_tag == DT_STRTAB) names = address;
    if (entry->d_tag == DT_GNU_HASH) count = count_symbols(as_pointer<std::uint32_t>(address));
    if (entry->d_tag == DT_HASH && count == 0) {
      count =
          as_pointer<std::uint32_t>(address + (address < library.l_addr ? library.l_addr : 0))[1];
    }
  }
  return {{as_pointer<ElfW(Sym)>(first), count}, as_pointer<char>(names)};
}

// A symbol is NAME[_vN][_ptsz or _ptds]. Null for one that needs no wrapper.
void* wrap_symbol(const char* symbol, void* function) {
  std::string_view name = symbol;
  const bool is_per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (is_per_thread) name.remove_suffix(5);
  int suffix = 1;
  if (name.size() > 3 && name[name.size() - 3] == '_' && name[name.size() - 2] == 'v') {
    suffix = name.back() - '0';
    name.remove_suffix(3);
  }
  int newest = 0;
  for (std::size_t row = 1; row < table.size(); ++row) {
    if (name != table[row].name) continue;
    if (suffix == table[row].suffix) {
      return wrap(function, static_cast<std::uint8_t>(row), is_per_thread, nullptr);
    }
    newest = table[row].suffix;
  }
  // Those before the table's have 32-bit pointers, and can't be used.
  const bool is_new = newest != 0 ? suffix > newest : should_be_known(name);
  return is_new ? wrap(function, 0, is_per_thread, symbol) : nullptr;
}

// These need not be the exported functions.
void wrap_what_lookups_give() {
  for (std::size_t row = 1; row < table.size(); ++row) {
    for (const bool is_per_thread : {false, true}) {
      void* function = nullptr;
      const cuuint64_t flags = is_per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                             : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
      constexpr int first_with_per_thread_streams = 7000;
      const int version = std::max(table[row].since, first_with_per_thread_streams);
      if (driver.look_up(table[row].name, &function, version, flags, nullptr) == CUDA_SUCCESS &&
          function != nullptr) {
        wrap(function, static_cast<std::uint8_t>(row), is_per_thread, nullptr);
      }
    }
  }
}

bool redirect_symbols(const link_map& library, const Mappings& mappings) {
  const auto [symbols, names] = symbols_of(library);
  if (symbols.empty() || names == nullptr) return false;
  bool is_done = true;
  for (ElfW(Sym) & symbol : symbols) {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    void* function = as_pointer<void>(library.l_addr + symbol.st_value);
    if (const void* wrapper = wrap_symbol(names + symbol.st_name, function)) {
      is_done = mappings.write(&symbol.st_value, as_word(wrapper) - library.l_addr) && is_done;
    }
  }
  return is_done;
}

template <class T>
bool lies_in(const Word* word, const T& object) {
  return as_word(word) - as_word(&object) < sizeof object;
}

struct Scan {
  const Mappings& mappings;
  std::array<Word, 2> range = wrapped_addresses();
  bool is_done = true;

  void replace_in(std::span<Word> words) {
    for (Word& word : words) {
      if (word - range[0] > range[1] - range[0]) continue;
      if (lies_in(&word, launchbench_slots) || lies_in(&word, driver)) continue;
      const Word wrapper = as_word(wrapper_of(as_pointer<void>(word)));
      if (wrapper != word) is_done = mappings.write(&word, wrapper) && is_done;
    }
  }
};

// The driver's own parts, and the profilers that live inside it.
bool is_beneath_the_wrappers(const dl_phdr_info& library) {
  const std::string_view name = file_name(library.dlpi_name);
  return name.starts_with("libcuda.so") || name.starts_with("libnvidia-") ||
         name.starts_with("libcupti") || name.starts_with("libToolsInjection") ||
         library.dlpi_addr == driver_base;
}

int replace_pointers(dl_phdr_info* library, std::size_t /*size*/, void* argument) {
  if (is_beneath_the_wrappers(*library)) return 0;
  Scan& scan = *static_cast<Scan*>(argument);
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const Word begin = library->dlpi_addr + segment.p_vaddr;
    scan.mappings.for_each_written_page(begin, begin + segment.p_memsz,
                                        [&](std::span<Word> words) { scan.replace_in(words); });
  }
  return 0;
}

// Such a pointer is not replaced, since it may as well be a table's key, or lie in freed memory.
void look_at_the_heap(const Mappings& mappings) {
  const std::array<Word, 2> range = wrapped_addresses();
  mappings.for_each_part_of_the_heap([&](std::span<const Word> words) {
    for (const Word word : words) {
      if (word - range[0] > range[1] - range[0]) continue;
      if (const Slot* slot = slot_of(as_pointer<void>(word)))
        found_on_the_heap = slot->call != 0 ? table[slot->call].name : slot->name;
    }
  });
}

void attach_once() {
  link_map* library = nullptr;
  dlinfo(driver.library, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  driver_base = library->l_addr;
  wrap_what_lookups_give();
  if (!redirect_symbols(*library, Mappings())) {
    attach_failure = "this system does not let the driver's symbol table be changed in memory";
    return;
  }
  const Mappings mappings;  // with any library that another thread has loaded meanwhile
  Scan scan{mappings};
  dl_iterate_phdr(replace_pointers, &scan);
  if (!scan.is_done) attach_failure = "a library's pointers to the driver could not be replaced";
  // A watched program is given wrappers from its first lookup on.
  if (process.map_for_watcher == nullptr) look_at_the_heap(mappings);
  is_attached = true;
}

int is_another_driver(dl_phdr_info* library, std::size_t /*size*/, void* /*nothing*/) {
  return file_name(library->dlpi_name).starts_with("libcuda.so") &&
                 library->dlpi_addr != driver_base
             ? 1
             : 0;
}

}  // namespace

const char* attach(bool may_load) {
  // A lookup made while attaching comes back here, if the recorder is preloaded.
  static thread_local bool is_attaching = false;
  if (is_attached || is_attaching) return attach_failure;
  if (!find_driver(may_load)) return "the NVIDIA driver's libcuda.so.1 was not found";
  // The wrappers must outlive whatever library holds this code.
  if (Dl_info own{}; dladdr(&is_attached, &own) != 0) {
    if (dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
  }
  is_attaching = true;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, attach_once);
  is_attaching = false;
  return attach_failure;
}

const char* function_on_the_heap() { return found_on_the_heap; }

const char* blind_spot() {
  if (has_run_out_of_wrappers()) return "the driver has more entry points than could be wrapped";
  if (dl_iterate_phdr(is_another_driver, nullptr) != 0) {
    return "a second copy of the driver has been loaded, and calls to it can't be seen";
  }
  return nullptr;
}

}  // namespace launchbench::recorder
