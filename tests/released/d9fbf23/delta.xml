<?xml version="1.0" encoding="UTF-8"?>
<delta format="1">
  <update at="1" _url="http://127.0.0.1:18631/book2.html" F_1="The Hollow Lantern" Id="978-7838-02">
    <field name="price">
      <old>7.24</old>
      <new>3.50</new>
    </field>
  </update>
  <insert _url="http://127.0.0.1:18631/book7.html" F_1="The Burning Meadow" Id="978-1352-08">
    <field name="title">The Burning Meadow</field>
    <field name="price">13.66</field>
    <field name="isbn">978-1352-08</field>
    <field name="published">2008-09-18</field>
    <field name="reviews">
      <item>
        <field name="reader">ivo8</field>
        <field name="verdict">Too long by half</field>
      </item>
      <item>
        <field name="reader">amy8</field>
        <field name="verdict">Worth a second read</field>
      </item>
      <item>
        <field name="reader">bert8</field>
        <field name="verdict">Could not put it down</field>
      </item>
      <item>
        <field name="reader">cleo8</field>
        <field name="verdict">Slow in the middle</field>
      </item>
      <item>
        <field name="reader">dov8</field>
        <field name="verdict">A fine ending</field>
      </item>
      <item>
        <field name="reader">edda8</field>
        <field name="verdict">Too long by half</field>
      </item>
      <item>
        <field name="reader">finn8</field>
        <field name="verdict">Worth a second read</field>
      </item>
    </field>
  </insert>
  <delete at="6" _url="http://127.0.0.1:18631/book7.html" F_1="The Silent Lantern" Id="978-2433-07">
    <field name="title">The Silent Lantern</field>
    <field name="price">12.59</field>
    <field name="isbn">978-2433-07</field>
    <field name="published">2007-08-17</field>
    <field name="reviews">
      <item>
        <field name="reader">hana7</field>
        <field name="verdict">A fine ending</field>
      </item>
      <item>
        <field name="reader">ivo7</field>
        <field name="verdict">Too long by half</field>
      </item>
    </field>
  </delete>
</delta>
