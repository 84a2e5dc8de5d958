#pragma once

#include <string>

#include "isonnx/session.h"

namespace isonnx {

// Throws unless a data file's name is a relative path that does not leave its folder.
void check_data_location(const std::string& location);

// Reads data files in the folder of a model. A symbolic link must lead into that folder or, if the
// model is a link too, into the folder where the model really is, as in Hugging Face's cache.
ExternalDataReader files_beside(const std::string& model_path);

}  // namespace isonnx
