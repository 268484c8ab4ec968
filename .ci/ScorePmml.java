import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;
import org.pmml4s.model.Model;

// Scores the rows that pmml.R writes, after a line of their names, and prints
// each one's outputs.
class ScorePmml {
  static Object decode(String cell) {
    if (cell.equals("-")) return null;
    byte[] bytes = HexFormat.of().parseHex(cell.substring(1));
    String text = new String(bytes, StandardCharsets.UTF_8);
    if (cell.startsWith("d")) return Double.valueOf(text);
    return cell.startsWith("b") ? Boolean.valueOf(text) : text;
  }

  public static void main(String[] arguments) throws Exception {
    Model model = Model.fromFile(arguments[0]);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    String[] names = input.readLine().split(" ");
    for (String line; (line = input.readLine()) != null;) {
      String[] cells = line.split(" ");
      Map<String, Object> row = new HashMap<>();
      for (int j = 0; j < names.length; ++j) {
        row.put((String) decode(names[j]), decode(cells[j]));
      }
      Map<String, Object> outputs = model.predict(row);
      System.out.println(Arrays.stream(model.outputNames())
                             .map(name -> String.valueOf(outputs.get(name)))
                             .collect(Collectors.joining("\t")));
    }
  }
}
