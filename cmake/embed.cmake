# Writes OUTPUT, a C++ file that holds the text of HEADERS under the names that include them.
set(names "")
set(texts "")
foreach(header IN LISTS HEADERS)
  file(READ "${ROOT}/${header}" text)
  string(REGEX REPLACE "^(include|src)/" "" name "${header}")
  string(APPEND names "\"${name}\",\n")
  string(APPEND texts "R\"embedded(${text})embedded\",\n")
endforeach()
string(SHA256 digest "${names}${texts}")
file(WRITE "${OUTPUT}" "#include \"cuda/embedded.hpp\"
namespace shoal::cuda {
constexpr const char* names[] = {${names}};
constexpr const char* texts[] = {${texts}};
constinit const std::span<const char* const> embedded_names{names};
constinit const std::span<const char* const> embedded_texts{texts};
const char* const embedded_digest = \"${digest}\";
}
")
