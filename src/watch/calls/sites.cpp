#include "watch/calls/sites.hpp"

#include <algorithm>

#include "recording/symbols.hpp"

namespace launchbench::watch {
namespace {

// The file's path as far as the name of its package.
std::string_view package_of(std::string_view file) {
  constexpr std::string_view folder = "-packages/";
  const std::size_t at = file.rfind(folder);
  return at == std::string_view::npos ? file : file.substr(0, file.find('/', at + folder.size()));
}

std::pair<std::string_view, std::string_view> outermost_function(const Stack& stack) {
  return {stack.frames.back()->file, stack.frames.back()->function};
}

bool is_nameless(const Location& frame) {
  return frame.function.starts_with('<') && frame.function != "<module>";
}

}  // namespace

Sites::Key Sites::key_of(const Record& record) {
  const Kind kind = record.kind;
  const bool is_named =
      is_launch(kind) || kind == Kind::range || kind == Kind::wait_outside || kind == Kind::unknown;
  const std::uint64_t what =
      (std::uint64_t{record.call} << 16U) | (static_cast<std::uint64_t>(kind) << 8U) | record.flags;
  const std::uint64_t polls_stack = is_query(kind) ? record.shape : 0;
  return {(what << 32U) | record.stack, is_named ? record.subject : polls_stack};
}

bool Sites::is_python(recorder::Id stack) const {
  const auto frames = log_.frames(stack);
  return !frames.empty() && frames.front().function != 0;
}

void Sites::learn_launching_code(const Stack& stack) {
  launching_lines_.insert(&stack.origin());
  for (const Location* frame : stack.frames) {
    if (!on_the_way_.insert(frame).second || frame->is_own) continue;
    launching_code_.emplace(frame->file);
    launching_code_.emplace(package_of(frame->file));
  }
}

Site Sites::describe(const Record& record) {
  Site site{.first = record, .is_a_wait = is_a_wait(record) && !stacks_.is_an_allocators(record)};
  if (record.kind == Kind::kernel) site.is_collective = is_collective(kernel_name(record.subject));
  if (!is_python(record.stack)) return site;
  const Stack& stack = stacks_[record.stack];
  site.is_python = true;
  site.idioms = idioms_of(stack);
  if (record.kind != Kind::pause && !record.has(recorder::flag::borrowed_stack))
    outermost_functions_.insert(outermost_function(stack));
  if (is_launch(record.kind) && !site.idioms.sets_up) learn_launching_code(stack);
  return site;
}

SiteId Sites::add(const Record& record, Site site) {
  const auto id = static_cast<SiteId>(sites_.size());
  sites_.push_back(site);
  ids_.emplace(key_of(record), id);
  return id;
}

SiteId Sites::of_call(const Record& record) {
  if (const auto found = ids_.find(key_of(record)); found != ids_.end()) return found->second;
  Record kept = record;
  if (is_full()) {
    kept.subject = kept.stack = kept.shape = 0;
    if (const auto found = ids_.find(key_of(kept)); found != ids_.end()) return found->second;
  }
  ++calls_;
  return add(kept, describe(kept));
}

SiteId Sites::of_pause_before(Record sample, recorder::Id next_stack) {
  const bool shows_dispatch = is_python(sample.stack) && is_dispatch(stacks_[sample.stack]);
  sample.stack = next_stack;
  sample.call = shows_dispatch ? 2 : 1;  // which gives each a key of its own
  if (const auto found = ids_.find(key_of(sample)); found != ids_.end()) return found->second;
  return add(sample, {.first = sample,
                      .is_python = is_python(next_stack),
                      .lacks_own_stack = true,
                      .shows_dispatch = shows_dispatch});
}

SiteId Sites::of_pause(Record sample, recorder::Id next_stack) {
  sample.kind = Kind::pause;
  if (const auto found = ids_.find(key_of(sample)); found != ids_.end()) return found->second;
  // A stack that is read while its thread runs may break off, as at a generator.
  const bool is_whole = is_python(sample.stack) &&
                        outermost_functions_.contains(outermost_function(stacks_[sample.stack]));
  const Location* origin = is_python(sample.stack) ? &stacks_[sample.stack].origin() : nullptr;
  if (!is_whole) {
    const auto like = pauses_by_origin_.find({origin, sample.flags});
    return like != pauses_by_origin_.end() ? like->second : of_pause_before(sample, next_stack);
  }
  const Site site = describe(sample);
  // Compiling passes through more stacks than are worth keeping.
  if (!site.idioms.sets_up && sites_.size() - calls_ < most_pauses) {
    return pauses_by_origin_[{origin, sample.flags}] = add(sample, site);
  }
  const auto [place, is_new] = pauses_by_line_.try_emplace(
      {&stacks_[sample.stack].own(), sample.flags, site.idioms.sets_up, site.idioms.loads_input});
  if (is_new) place->second = add(sample, site);
  ids_.emplace(key_of(sample), place->second);
  return place->second;
}

void Sites::name_kernel(const Record& name) {
  if (kernel_names_.size() < most_calls) kernel_names_[name.subject] = name.stack;
}

std::string Sites::kernel_name(std::uint64_t function) const {
  const auto found = kernel_names_.find(function);
  if (found == kernel_names_.end()) return "";
  return plain_function_name(std::string(log_.text(found->second)));
}

bool Sites::is_dispatch(SiteId pause) {
  return sites_[pause].lacks_own_stack ? sites_[pause].shows_dispatch
                                       : is_dispatch(stack_of(pause));
}

bool Sites::is_dispatch(const Stack& stack) const {
  const Location& origin = stack.origin();
  if (origin.is_own) return launching_lines_.contains(&origin);
  return launching_code_.contains(origin.file) ||
         ((on_the_way_.contains(&stack.own()) || !stack.own().is_own) &&
          launching_code_.contains(package_of(origin.file)));
}

void Sites::name_frames(std::span<const SiteId> ids) {
  std::vector<recorder::Id> stacks;
  for (const SiteId id : ids) stacks.push_back(sites_[id].first.stack);
  stacks_.prepare(stacks);
}

void Sites::number_places(std::span<const SiteId> ids) {
  name_frames(ids);
  for (const SiteId id : ids) {
    const auto next = static_cast<std::uint32_t>(place_numbers_.size() + 1);
    sites_[id].place =
        place_numbers_.try_emplace({place_of_wait(id), sites_[id].first.kind}, next).first->second;
  }
}

// A lambda or a comprehension has a frame of its own, on its function's line. The line is still one
// place, and is named after that function once a stack has shown it.
const Location& Sites::users_line(const Stack& stack) {
  const Location& own = stack.own();
  if (own.line <= 0) return own;
  const auto [place, is_new] = users_lines_.try_emplace({own.file, own.line}, own);
  Location& line = place->second;
  if (!is_new && !is_nameless(line)) return line;
  for (const Location* frame : stack.frames) {
    if (frame->line == own.line && frame->file == own.file) line.function = frame->function;
  }
  return line;
}

Place Sites::place_of(SiteId id) {
  const Stack& stack = stack_of(id);
  // A native stack ends in the CUDA runtime, which tells the user nothing.
  const bool has_origin = stack.own_index > 0 && !stack.origin().is_native;
  return {&users_line(stack), has_origin ? &stack.origin() : nullptr};
}

Place Sites::place_of_wait(SiteId id) {
  const Place place = place_of(id);
  // The samples of one of JAX's waits show several of its lines.
  return sites_[id].first.kind == Kind::pause ? Place{place.own, nullptr} : place;
}

}  // namespace launchbench::watch
