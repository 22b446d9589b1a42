<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE records [
  <!ELEMENT records (record)*>
  <!ELEMENT record (title?, price?, isbn?, published?, reviews*)>
  <!ATTLIST record F_1 CDATA #REQUIRED> <!-- title -->
  <!ATTLIST record Id CDATA #IMPLIED> <!-- isbn -->
  <!ATTLIST record _url CDATA #IMPLIED>
  <!ELEMENT title (#PCDATA)>
  <!ELEMENT price (#PCDATA)>
  <!ATTLIST price type (text) #IMPLIED>
  <!ELEMENT isbn (#PCDATA)>
  <!ELEMENT published (#PCDATA)>
  <!ATTLIST published type (text) #IMPLIED>
  <!ELEMENT reviews (reader?, verdict?)>
  <!ATTLIST reviews F_1 CDATA #REQUIRED> <!-- reader -->
  <!ATTLIST reviews F_2 CDATA #REQUIRED> <!-- verdict -->
  <!ELEMENT reader (#PCDATA)>
  <!ELEMENT verdict (#PCDATA)>
]>
<?pagelet {"format":1,"schema":{"record":{"name":"record","fields":[{"name":"title"},{"name":"price","type":"price"},{"name":"isbn"},{"name":"published","type":"date"},{"name":"reviews","repeated":true,"fields":[{"name":"reader"},{"name":"verdict"}],"keys":[{"name":"F_1","type":"facilitator","path":["reader"],"proposed":true},{"name":"F_2","type":"facilitator","path":["verdict"],"proposed":true}]}],"keys":[{"name":"F_1","type":"facilitator","path":["title"]},{"name":"Id","type":"identifier","path":["isbn"]}]}}}?>
<records>
  <record F_1="The Burning Orchard" Id="978-8919-01" _url="http://127.0.0.1:18631/book1.html">
    <title>The Burning Orchard</title>
    <price>6.17</price>
    <isbn>978-8919-01</isbn>
    <published>2001-02-11</published>
    <reviews F_1="bert1" F_2="Slow in the middle">
      <reader>bert1</reader>
      <verdict>Slow in the middle</verdict>
    </reviews>
    <reviews F_1="cleo1" F_2="A fine ending">
      <reader>cleo1</reader>
      <verdict>A fine ending</verdict>
    </reviews>
  </record>
  <record F_1="The Hollow Lantern" Id="978-7838-02" _url="http://127.0.0.1:18631/book2.html">
    <title>The Hollow Lantern</title>
    <price>7.24</price>
    <isbn>978-7838-02</isbn>
    <published>2002-03-12</published>
    <reviews F_1="cleo2" F_2="A fine ending">
      <reader>cleo2</reader>
      <verdict>A fine ending</verdict>
    </reviews>
    <reviews F_1="dov2" F_2="Too long by half">
      <reader>dov2</reader>
      <verdict>Too long by half</verdict>
    </reviews>
    <reviews F_1="edda2" F_2="Worth a second read">
      <reader>edda2</reader>
      <verdict>Worth a second read</verdict>
    </reviews>
    <reviews F_1="finn2" F_2="Could not put it down">
      <reader>finn2</reader>
      <verdict>Could not put it down</verdict>
    </reviews>
    <reviews F_1="gus2" F_2="Slow in the middle">
      <reader>gus2</reader>
      <verdict>Slow in the middle</verdict>
    </reviews>
    <reviews F_1="hana2" F_2="A fine ending">
      <reader>hana2</reader>
      <verdict>A fine ending</verdict>
    </reviews>
    <reviews F_1="ivo2" F_2="Too long by half">
      <reader>ivo2</reader>
      <verdict>Too long by half</verdict>
    </reviews>
  </record>
  <record F_1="The Winter Meadow" Id="978-6757-03" _url="http://127.0.0.1:18631/book3.html">
    <title>The Winter Meadow</title>
    <price>8.31</price>
    <isbn>978-6757-03</isbn>
    <published>2003-04-13</published>
  </record>
  <record F_1="The Distant River" Id="978-5676-04" _url="http://127.0.0.1:18631/book4.html">
    <title>The Distant River</title>
    <isbn>978-5676-04</isbn>
    <published>2004-05-14</published>
    <reviews F_1="edda4" F_2="Worth a second read">
      <reader>edda4</reader>
      <verdict>Worth a second read</verdict>
    </reviews>
  </record>
  <record F_1="The Golden Harbour" _url="http://127.0.0.1:18631/book5.html">
    <title>The Golden Harbour</title>
    <price>10.45</price>
    <published>2005-06-15</published>
    <reviews F_1="finn5" F_2="Could not put it down">
      <reader>finn5</reader>
      <verdict>Could not put it down</verdict>
    </reviews>
    <reviews F_1="gus5" F_2="Slow in the middle">
      <reader>gus5</reader>
      <verdict>Slow in the middle</verdict>
    </reviews>
    <reviews F_1="hana5" F_2="A fine ending">
      <reader>hana5</reader>
      <verdict>A fine ending</verdict>
    </reviews>
    <reviews F_1="ivo5" F_2="Too long by half">
      <reader>ivo5</reader>
      <verdict>Too long by half</verdict>
    </reviews>
  </record>
  <record F_1="The Broken Orchard" Id="978-3514-06" _url="http://127.0.0.1:18631/book6.html">
    <title>The Broken Orchard</title>
    <price>11.52</price>
    <isbn>978-3514-06</isbn>
    <published>2006-07-16</published>
    <reviews F_1="gus6" F_2="Slow in the middle">
      <reader>gus6</reader>
      <verdict>Slow in the middle</verdict>
    </reviews>
    <reviews F_1="hana6" F_2="A fine ending">
      <reader>hana6</reader>
      <verdict>A fine ending</verdict>
    </reviews>
  </record>
  <record F_1="The Silent Lantern" Id="978-2433-07" _url="http://127.0.0.1:18631/book7.html">
    <title>The Silent Lantern</title>
    <price>12.59</price>
    <isbn>978-2433-07</isbn>
    <published>2007-08-17</published>
    <reviews F_1="hana7" F_2="A fine ending">
      <reader>hana7</reader>
      <verdict>A fine ending</verdict>
    </reviews>
    <reviews F_1="ivo7" F_2="Too long by half">
      <reader>ivo7</reader>
      <verdict>Too long by half</verdict>
    </reviews>
  </record>
</records>
