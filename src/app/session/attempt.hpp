#pragma once

#include <functional>
#include <string>

#include "core/errors.hpp"
#include "device/gpu.hpp"
#include "launchbench/error.hpp"
#include "results/outcome.hpp"

namespace launchbench {

// The one place where a body's exceptions become an outcome. Only Stopped passes through.
inline Outcome attempt(const std::string& name, const std::function<Readings()>& body) {
  try {
    return {.name = name, .readings = body()};
  } catch (const Stopped&) {
    throw;
  } catch (const Skip& skip) {
    return {.name = name, .status = Status::skipped, .reason = skip.what()};
  } catch (const VoidSample& cause) {
    return {.name = name, .status = Status::failed, .reason = cause.what(), .is_void = true};
  } catch (const CudaError& error) {
    return {.name = name,
            .status = Status::failed,
            .reason = error.what(),
            .lacks_a_feature = means_a_missing_feature(error.status())};
  } catch (const MissingFeature& error) {
    return {
        .name = name, .status = Status::failed, .reason = error.what(), .lacks_a_feature = true};
  } catch (const std::exception& error) {
    return {.name = name, .status = Status::failed, .reason = error.what()};
  } catch (...) {
    return {.name = name, .status = Status::failed, .reason = "it threw a non-standard exception"};
  }
}

}  // namespace launchbench
