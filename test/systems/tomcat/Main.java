import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.servlets.DefaultServlet;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.AccessLogValve;
import org.apache.catalina.webresources.StandardRoot;

/** Tomcat's own file servlet on a folder and a port. CHANGE plants one of the changes that scenario.yaml lists. */
public class Main {
  public static void main(String[] args) throws Exception {
    String change = System.getenv("CHANGE");
    Path site = Files.createDirectories(Path.of(args[0], "site"));
    Files.writeString(site.resolve("page.html"), "<p>a line of the page</p>\n".repeat(400));

    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(args[0]);
    Connector connector = tomcat.getConnector();
    connector.setPort(Integer.parseInt(args[1]));
    connector.setProperty("address", "127.0.0.1");
    connector.setProperty("maxKeepAliveRequests", "-1");
    connector.setProperty("compression", change.equals("compression") ? "on" : "off");

    StandardContext context = (StandardContext) tomcat.addContext("", site.toString());
    StandardRoot files = new StandardRoot(context);
    files.setCachingAllowed(!change.equals("lost-cache"));
    context.setResources(files);
    context.addMimeMapping("html", "text/html");
    if (change.equals("log-line")) {
      AccessLogValve log = new AccessLogValve();
      log.setPattern("combined");
      log.setBuffered(false);
      context.addValve(log);
    }
    Tomcat.addServlet(context, "files", new DefaultServlet());
    context.addServletMappingDecoded("/", "files");
    tomcat.start();
    tomcat.getServer().await();
  }
}
